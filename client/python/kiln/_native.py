"""kiln.h and glue.c, as ctypes sees them. Every call releases the GIL."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_short,
    c_size_t,
    c_ubyte,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
)
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from ._debug import report as reports
from ._error import STATUSES, Error, invalid

MAX_AXES = 8
READ_ALIGNMENT = 16
START_DAEMON = 1
NAMEABLE = 1
WATCH_NEWEST, WATCH_NO_DATA = 1, 2
TAKES_VECTOR = 6

# Each enumeration, as the words of its values in order.
TYPES = (
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "float32", "float64"),
)
TEXTURE_KINDS = (None, "1d", "2d", "3d", "2d_array", "cube", "cube_array")
ALL_MIPS = 2**32 - 1
LANGUAGES = (None, "glsl", "spirv", "hlsl", "packed")
RESOURCE_KINDS = (
    *("storage_buffer", "uniform_block", "typed_buffer"),
    *("sampled_texture", "storage_texture", "sampler"),
)
COUNTER_USES = (None, "append", "consume", "count")
NAMED_KINDS = ("buffer", "kernel")
LIFETIMES = ("resident", "durable")
ACCESSES = (None, "read", "write")
UNITS = ("threads", "groups")
CLOCKS = ("frame", "time")

Strings = POINTER(c_char_p)

REPORT_LOCK = threading.RLock()


def members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Descriptor(Structure):
    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


class ConnectDesc(Descriptor):
    _fields_ = (
        ("struct_size", c_size_t),
        *members(c_char_p, "address token token_file"),
        *members(c_uint32, "connect_timeout_ms read_timeout_ms"),
        *members(c_void_p, "interrupted user"),
        ("flags", c_uint64),
        ("started", c_void_p),
    )


class Info(Structure):
    _fields_ = (
        *members(c_char_p, "version address device_name device_type driver"),
        *members(c_uint64, "device_memory largest_binding"),
        *members(c_uint32, "binding_alignment subgroup_size loop_limit"),
        ("shared_memory", c_bool),
        *members(c_uint32, "protocol engine_pid"),
        *members(c_uint64, "generation memory_used memory_limit clients"),
        *members(c_uint64, "jobs batches compilations restarts"),
        ("owner", c_char_p),
        ("bundled", c_uint64),
        ("named_memory", c_uint64),
        ("passed_over", c_char_p),
    )


class BufferDesc(Descriptor):
    _fields_ = (
        ("struct_size", c_size_t),
        ("size", c_uint64),
        ("shared", c_bool),
        ("stride", c_uint32),
        ("type", c_char_p),
        ("axes", c_uint32),
        ("shape", c_uint64 * MAX_AXES),
        ("format", c_char_p),
        ("texture", c_int),
        ("extent", c_uint32 * 3),
        ("sampler", c_char_p),
        *members(c_uint64, "mips flags"),
    )


class Format(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("components", c_uint32),
        ("shader_type", c_int),
    )


class KernelDesc(Descriptor):
    _fields_ = (
        ("struct_size", c_size_t),
        *members(c_char_p, "path source"),
        ("source_size", c_size_t),
        ("language", c_int),
        ("entry", c_char_p),
        *members(Strings, "defines include_paths constants"),
        *members(c_char_p, "name sanitize"),
    )


class Field(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("aliases", Strings),
        ("type", c_int),
        *members(c_uint32, "count rows columns offset array_stride row_stride column_stride"),
    )


class Resource(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("aliases", Strings),
        ("kind", c_int),
        ("writable", c_bool),
        *members(c_uint32, "header stride"),
        ("fields", POINTER(POINTER(Field))),
        *members(c_int, "counter texture"),
        ("format", c_char_p),
        ("raw", c_bool),
    )


class Interface(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("group_size", c_uint32 * 3),
        ("resources", POINTER(POINTER(Resource))),
        *members(POINTER(POINTER(Field)), "parameters constants"),
        *members(Strings, "unused warnings"),
    )


class BuiltinArgument(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        *members(c_bool, "required reads writes"),
        ("length", c_uint32),
        *members(Strings, "choices types"),
        *members(c_char_p, "chosen_by like unless"),
    )


class Builtin(Structure):
    _fields_ = (("name", c_char_p), ("arguments", POINTER(POINTER(BuiltinArgument))))


class Grant(Structure):
    _fields_ = (("with", c_char_p), ("access", c_int))


class Named(Structure):
    _fields_ = (
        *members(c_char_p, "name owner"),
        ("lifetime", c_int),
        ("grants", POINTER(POINTER(Grant))),
        ("damage", c_char_p),
        ("buffer", POINTER(BufferDesc)),
        ("file", c_char_p),
        *members(c_uint64, "version changed_ns"),
        *members(c_bool, "replaced mappable"),
    )


class Export(Structure):
    _fields_ = (
        ("size", c_uint64),
        ("memory_type", c_uint32),
        *members(c_ubyte * 16, "device_uuid driver_uuid"),
    )


class WatchDesc(Descriptor):
    _fields_ = (("struct_size", c_size_t), ("name", c_char_p), ("flags", c_uint64))


class Snapshot(Structure):
    _fields_ = (
        *members(c_uint64, "version changed_ns missed"),
        ("desc", POINTER(BufferDesc)),
        ("data", c_void_p),
    )


class StreamDesc(Descriptor):
    _fields_ = (
        ("struct_size", c_size_t),
        ("jobs", POINTER(c_void_p)),
        ("job_count", c_size_t),
        ("frames", c_uint64),
        *members(c_double, "rate timestep"),
        ("newest", c_bool),
        *members(c_void_p, "frame done user on"),
    )


class Finding(Structure):
    _fields_ = (
        *members(c_char_p, "kind file"),
        *members(c_uint32, "line step"),
        ("kernel", c_char_p),
        ("thread", c_uint32 * 3),
        ("count", c_uint64),
        ("message", c_char_p),
    )

    def read(self) -> reports.Finding:
        kind, file, kernel = decode(self.kind), decode(self.file), decode(self.kernel)
        return reports.Finding(
            kind,
            file,
            self.line,
            kernel,
            self.step,
            tuple(self.thread),
            self.count,
            decode(self.message),
        )


class Report(Structure):
    _fields_ = (
        ("findings", POINTER(POINTER(Finding))),
        ("notes", Strings),
        ("printed", c_char_p),
        *members(c_uint64, "dropped_prints started_ns"),
        ("step_count", c_size_t),
        ("step_ns", POINTER(c_uint64)),
    )

    def read(self) -> reports.Report:
        return reports.Report(
            tuple(finding[0].read() for finding in listed(self.findings)),
            tuple(map(decode, listed(self.notes))),
            decode(self.printed),
            self.dropped_prints,
            tuple(ns / 1e9 for ns in self.step_ns[: self.step_count]),
        )


class Reported(Structure):
    """A struct of the glue whose `report` holds a reference to one of libkiln's."""

    taken: reports.Report | None = None

    def take_report(self) -> reports.Report | None:
        """Moves a new report to `taken`, and writes what its kernels printed."""
        with REPORT_LOCK:
            address: int | None = self.report
            if address:
                self.report: int | None = None
                self.taken = Report.from_address(address).read()
                library.kiln_report_release(address)
                self.taken._print()
        return self.taken


class Outcome(Reported):
    """How one request ended. It and `memory`, which its reads fill, must outlive the request."""

    _fields_ = (
        ("pending", c_bool),
        ("status", c_int),
        *members(c_uint64, "queue_ns gpu_ns"),
        ("reads", c_void_p),
        *members(c_size_t, "room filled"),
        ("message", c_char * 1024),
        ("report", c_void_p),
    )
    memory: object = None

    def is_over(self) -> bool:
        return not self.pending

    def check(self) -> None:
        if (self.report or self.taken) and (report := self.take_report()):
            report._check()
        if self.status:
            raise Error(STATUSES[self.status], decode(self.message))


class Feed(Reported):
    _fields_ = (
        ("outcome", Outcome),
        ("stream", c_void_p),
        *members(c_size_t, "frame_size room"),
        *members(c_bool, "drops overflowed"),
        *members(c_void_p, "first last"),
        *members(c_uint64, "version missed"),
        ("report", c_void_p),
    )


class Raised(Structure):
    _fields_ = tuple(members(c_void_p, "type value traceback"))


NamedVisitor = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Named))
NameVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
DataVisitor = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)

P, TEXT, INT, U32, U64, SIZE = c_void_p, c_char_p, c_int, c_uint32, c_uint64, c_size_t
PROTOTYPES: dict[str, tuple[Any, ...]] = {  # the result, then the parameters
    "kiln_version": (TEXT,),
    "kiln_message": (TEXT, P),
    "kiln_connect": (INT, P, P),
    "kiln_reconnect": (INT, P),
    "kiln_close": (None, P),
    "kiln_fd": (INT, P),
    "kiln_events": (c_short, P),
    "kiln_flush": (INT, P),
    "kiln_dispatch": (INT, P, INT),
    "kiln_get_info": (INT, P, P),
    "kiln_get_builtins": (INT, P, P),
    "kiln_buffer_destroy": (None, P),
    "kiln_buffer_describe": (POINTER(BufferDesc), P),
    "kiln_buffer_data": (P, P),
    "kiln_buffer_counter": (P, P),
    "kiln_buffer_mip": (P, P, c_uint32),
    "kiln_buffer_publish": (INT, P, TEXT, INT),
    "kiln_buffer_open": (INT, P, TEXT, P),
    "kiln_buffer_stat": (INT, P, P, P),
    "kiln_buffer_map": (INT, P, P, P),
    "kiln_buffer_export": (INT, P, P, P),
    "kiln_watch_create": (INT, P, P, P),
    "kiln_watch_poll": (c_bool, P),
    "kiln_watch_next": (INT, P, P),
    "kiln_watch_destroy": (None, P),
    "kiln_format_find": (POINTER(Format), TEXT),
    "kiln_kernel_destroy": (None, P),
    "kiln_kernel_files": (INT, P, P, P, P),
    "kiln_kernel_pack": (INT, P, P, P, P),
    "kiln_kernel_interface": (POINTER(Interface), P),
    "kiln_kernel_publish": (INT, P, P, TEXT),
    "kiln_named_remove": (INT, P, INT, TEXT),
    "kiln_named_share": (INT, P, INT, TEXT, TEXT, INT),
    "kiln_named_list": (INT, P, INT, P, P),
    "kiln_job_create": (P, P),
    "kiln_job_destroy": (None, P),
    "kiln_job_write": (P, P, P, U64, SIZE, P),
    "kiln_job_read": (P, P, P, U64, SIZE, P),
    "kiln_job_receive": (P, P, P, U64, U64, P),
    "kiln_job_fill": (P, P, P, U64, U64, U32),
    "kiln_job_generate_mips": (P, P, P),
    "kiln_job_copy": (P, P, P, U64, P, U64, U64),
    "kiln_job_dispatch": (P, P, P, INT, U32, U32, U32),
    "kiln_job_dispatch_indirect": (P, P, P, P, U64),
    "kiln_job_builtin": (P, P, TEXT),
    "kiln_job_time": (None, P),
    "kiln_job_profile": (None, P),
    "kiln_report_release": (None, P),
    "kiln_job_prepare": (INT, P),
    "kiln_job_set_deadline": (None, P, U64),
    "kiln_job_cancel": (INT, P),
    "kiln_step_bind_range": (P, P, TEXT, P, U64, U64),
    "kiln_step_set_text": (P, P, TEXT, TEXT),
    "kiln_step_set": (P, P, TEXT, INT, P, SIZE),
    "kiln_argument_follow": (None, P, INT),
    "glue_submit": (INT, P, P),
    "glue_create": (INT, P, P, P, P),
    "glue_load": (INT, P, P, P, P),
    "glue_start": (INT, P, P, P),
    "glue_take": (U64, P, P),
    "glue_stop": (None, P),
}

LIBRARY_PATH = str(Path(__file__).with_name("libkiln.so"))
library = ctypes.CDLL(LIBRARY_PATH)
for _name, (_result, *_parameters) in PROTOTYPES.items():
    getattr(library, _name).restype = _result
    getattr(library, _name).argtypes = _parameters

# Unlike the others, these keep the GIL, and ctypes raises the exceptions that they set.
_with_gil = ctypes.PyDLL(LIBRARY_PATH)
glue_raise = _with_gil.glue_raise
glue_finalize = ctypes.PYFUNCTYPE(py_object, py_object, py_object)(("glue_finalize", _with_gil))
glue_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, py_object)(("glue_capsule", _with_gil))


def finalizer(method: Callable[[Any], None]) -> Any:
    """For a __del__ that must not swallow Ctrl-C. The method may be called twice.

    Nothing on the way from the interpreter to glue_finalize is Python code, so no signal handler
    can run there: the property gives a partial that calls glue_finalize(method, instance).
    """
    return property(functools.partial(functools.partial, glue_finalize, method))


def encode(text: str | os.PathLike[str]) -> bytes:
    if not isinstance(text, str | os.PathLike):
        raise invalid(f"{text!r} is not text")
    encoded = os.fsencode(text)
    if b"\0" in encoded:  # C would take it for the end
        raise invalid("a name, path or token holds a NUL character")
    return encoded


def encode_optional(text: str | os.PathLike[str] | None) -> bytes | None:
    return None if text is None else encode(text)


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def decode_optional(text: bytes | None) -> str | None:
    return None if text is None else decode(text)


def listed(pointer: Any) -> Iterator[Any]:
    """The items of a C list that ends in NULL."""
    return takewhile(bool, (pointer[index] for index in count()))


def value_of(word: str | None, words: Sequence[str | None], what: str) -> int:
    if word not in words:
        raise invalid(f"{what} is one of {', '.join(map(repr, words))}, not {word!r}")
    return words.index(word)
