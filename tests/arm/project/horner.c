#include <Python.h>

/* evaluate(x, a, b, c) is a x^2 + b x + c. */
static PyObject *evaluate(PyObject *module, PyObject *arguments) {
    double x, a, b, c;
    if (!PyArg_ParseTuple(arguments, "dddd", &x, &a, &b, &c)) return NULL;
    return PyFloat_FromDouble((a * x + b) * x + c);
}

static PyMethodDef methods[] = {{"evaluate", evaluate, METH_VARARGS}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "horner", NULL, 0, methods};

PyMODINIT_FUNC PyInit_horner(void) { return PyModuleDef_Init(&definition); }
