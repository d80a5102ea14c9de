// Wraps memory in a DLPack capsule. This is in C because a tensor's deleter may be called on any
// thread, without the GIL. The structs are those of the protocol's DLManagedTensor, and
// kiln/_dlpack.py declares the first too.
#include <kiln/kiln.h>
#include <stdlib.h>
#include <string.h>

#include "interpreter.h"

// A consumer renames the capsule when it takes the tensor over.
static const char unused_name[] = "dltensor";

struct tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t axes;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides;
    uint64_t byte_offset;
};

struct managed_tensor {
    struct tensor tensor;
    void *owner; // the Python object that keeps the memory
    void (*deleter)(struct managed_tensor *managed);
    int64_t shape[KILN_MAX_AXES];
};

static void delete_tensor(struct managed_tensor *managed)
{
    if (Py_IsInitialized()) {
        int state = PyGILState_Ensure();
        Py_DecRef(managed->owner);
        PyGILState_Release(state);
    }
    free(managed);
}

static void destroy_capsule(void *capsule)
{
    if (PyCapsule_IsValid(capsule, unused_name)) {
        delete_tensor(PyCapsule_GetPointer(capsule, unused_name));
    }
}

// The tensor is in C order, and is copied. The caller holds the GIL.
void *glue_capsule(const struct tensor *tensor, void *owner)
{
    struct managed_tensor *managed = malloc(sizeof *managed);
    if (!managed) {
        return PyErr_NoMemory();
    }
    *managed = (struct managed_tensor){.tensor = *tensor, .owner = owner, .deleter = delete_tensor};
    managed->tensor.shape =
        memcpy(managed->shape, tensor->shape, (size_t)tensor->axes * sizeof *tensor->shape);
    void *capsule = PyCapsule_New(managed, unused_name, destroy_capsule);
    if (capsule) {
        Py_IncRef(owner);
    } else {
        free(managed);
    }
    return capsule;
}
