// The part of Python's stable ABI that the glue uses. It is declared here so that building needs no
// Python headers.
#pragma once

// NOLINTBEGIN(readability-identifier-naming)
int Py_IsInitialized(void);
int Py_AddPendingCall(int (*function)(void *argument), void *argument);
void Py_IncRef(void *object);
void Py_DecRef(void *object);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
int PyErr_CheckSignals(void);
void PyErr_Fetch(void **type, void **value, void **traceback);
void PyErr_Restore(void *type, void *value, void *traceback);
void *PyErr_NoMemory(void);
void *PyObject_CallFunctionObjArgs(void *callable, ...);
void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule));
int PyCapsule_IsValid(void *capsule, const char *name);
void *PyCapsule_GetPointer(void *capsule, const char *name);
// NOLINTEND(readability-identifier-naming)
