// Which kernels this x86 processor can run. Built with no special instructions, so importing it is always safe.

#include <Python.h>

#define HAS __builtin_cpu_supports

PyMODINIT_FUNC PyInit__processor() {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_processor"};
    const bool evidence = HAS("avx2") && HAS("fma") && HAS("popcnt");
    const bool encoder =
        HAS("avx512f") && HAS("avx512cd") && HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vnni");
    PyObject* module = PyModule_Create(&definition);
    if (module && (PyModule_AddIntConstant(module, "runs_evidence", evidence) ||
                   PyModule_AddIntConstant(module, "runs_encoder", encoder)))
        Py_CLEAR(module);
    return module;
}
