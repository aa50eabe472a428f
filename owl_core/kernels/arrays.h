// numpy's arrays, checked on the way in, so that no kernel reads past the end of one.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <initializer_list>
#include <stdexcept>

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

constexpr py::ssize_t ANY = -1;

inline void require(bool holds, const char* complaint) {
    if (!holds) throw std::invalid_argument(complaint);
}

template <class T>
Array<T> shaped(py::handle object, std::initializer_list<py::ssize_t> shape) {
    auto array = object.cast<Array<T>>();
    require(array.ndim() == py::ssize_t(shape.size()), "an array has the wrong number of axes");
    for (int axis = 0; auto length : shape) {
        require(length == ANY || length == array.shape(axis), "an array has the wrong shape");
        ++axis;
    }
    return array;
}
