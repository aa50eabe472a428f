// Lets Python's other threads run until the end of the scope.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>

// At exit, Python before 3.14 unwinds a daemon thread that asks for the GIL, which in pybind11's guard aborts the
// process. This one leaves such a thread asleep, as later Pythons do.
class Unlocked {
    PyThreadState* const state = PyEval_SaveThread();

  public:
    Unlocked() = default;
    Unlocked(const Unlocked&) = delete;

    ~Unlocked() {
        try {
            PyEval_RestoreThread(state);
        } catch (...) {
            while (true) std::this_thread::sleep_for(std::chrono::hours(1));
        }
    }
};
