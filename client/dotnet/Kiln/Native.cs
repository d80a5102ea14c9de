// libkiln's functions and structs, as kiln.h declares them. Strings cross as UTF-8.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: InternalsVisibleTo("Kiln.Unity")]

namespace Kiln
{
    static unsafe class Native
    {
        const string Library = "libkiln.so.1";

        public const ulong StartDaemon = 1;
        public const uint AllMips = uint.MaxValue;

        public delegate void DoneFunction(IntPtr user, Result* result);
        public delegate void DataFunction(IntPtr user, byte* data, UIntPtr size);
        public delegate void NameFunction(IntPtr user, IntPtr name);

        [StructLayout(LayoutKind.Sequential)]
        public struct Result
        {
            public Status Status;
            public IntPtr Message;
            public ulong QueueNanoseconds, GpuNanoseconds, Version, Missed;
            public IntPtr Report;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Report
        {
            public IntPtr Findings, Notes, Printed;
            public ulong DroppedPrints;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Finding
        {
            public IntPtr Kind, File;
            public uint Line, Step;
            public IntPtr Kernel;
            public uint X, Y, Z;
            public ulong Count;
            public IntPtr Message;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct ConnectDesc
        {
            public IntPtr StructSize, Address, Token, TokenFile;
            public uint ConnectTimeoutMs, ReadTimeoutMs;
            public IntPtr Interrupted, User;
            public ulong Flags;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Info
        {
            public IntPtr Version, Address, DeviceName, DeviceType, Driver;
            public ulong DeviceMemory, LargestBinding;
            public uint BindingAlignment, SubgroupSize, LoopLimit;
            public byte SharedMemory;
            public uint Protocol, EnginePid;
            public ulong Generation, MemoryUsed, MemoryLimit, Clients, Jobs;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct BufferDesc
        {
            public IntPtr StructSize;
            public ulong Size;
            public byte Shared;
            public uint Stride;
            public IntPtr Type;
            public uint Axes;
            public fixed ulong Shape[8];
            public IntPtr Format;
            public TextureKind Texture;
            public uint Width, Height, Depth;
            public IntPtr Sampler;
            public ulong Mips;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct KernelDesc
        {
            public IntPtr StructSize, Path, Source, SourceSize;
            public int Language;
            public IntPtr Entry, Defines, IncludePaths, Constants, Name, Sanitize;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Field
        {
            public IntPtr Name, Aliases;
            public ScalarType Type;
            public uint Count, Rows, Columns;
            public uint Offset, ArrayStride, RowStride, ColumnStride;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Resource
        {
            public IntPtr Name, Aliases;
            public ResourceKind Kind;
            public byte Writable;
            public uint Header, Stride;
            public IntPtr Fields;
            public int Counter;
            public TextureKind Texture;
            public IntPtr Format;
            public byte Raw;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Interface
        {
            public IntPtr Name;
            public uint GroupWidth, GroupHeight, GroupDepth;
            public IntPtr Resources, Parameters, Constants, Unused, Warnings;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct PollDescriptor
        {
            public int Descriptor;
            public short Events, ReturnedEvents;
        }

        [DllImport(Library)]
        public static extern IntPtr kiln_message(IntPtr client);
        [DllImport(Library)]
        public static extern Status kiln_connect(ref ConnectDesc desc, out IntPtr client);
        [DllImport(Library)]
        public static extern void kiln_close(IntPtr client);
        [DllImport(Library)]
        public static extern int kiln_fd(IntPtr client);
        [DllImport(Library)]
        public static extern short kiln_events(IntPtr client);
        [DllImport(Library)]
        public static extern Status kiln_flush(IntPtr client);
        [DllImport(Library)]
        public static extern Status kiln_dispatch(IntPtr client, int timeoutMs);
        [DllImport(Library)]
        public static extern Status kiln_get_info(IntPtr client, out Info* info);
        [DllImport(Library)]
        public static extern Status kiln_buffer_create(IntPtr client, ref BufferDesc desc, out IntPtr buffer);
        [DllImport(Library)]
        public static extern void kiln_buffer_destroy(IntPtr buffer);
        [DllImport(Library)]
        public static extern BufferDesc* kiln_buffer_describe(IntPtr buffer);
        [DllImport(Library)]
        public static extern void* kiln_buffer_data(IntPtr buffer);
        [DllImport(Library)]
        public static extern Status kiln_buffer_write(IntPtr buffer, long offset, IntPtr size, byte* data);
        [DllImport(Library)]
        public static extern Status kiln_buffer_read(IntPtr buffer, long offset, IntPtr size, byte* data);
        [DllImport(Library)]
        public static extern IntPtr kiln_buffer_counter(IntPtr buffer);
        [DllImport(Library)]
        public static extern IntPtr kiln_buffer_mip(IntPtr texture, int level);
        [DllImport(Library)]
        public static extern Status kiln_buffer_publish(IntPtr buffer, string name, int lifetime);
        [DllImport(Library)]
        public static extern Status kiln_buffer_open(IntPtr client, string name, out IntPtr buffer);
        [DllImport(Library)]
        public static extern Status kiln_named_remove(IntPtr client, int kind, string name);
        [DllImport(Library)]
        public static extern Status kiln_kernel_load(IntPtr client, ref KernelDesc desc, out IntPtr kernel);
        [DllImport(Library)]
        public static extern void kiln_kernel_destroy(IntPtr kernel);
        [DllImport(Library)]
        public static extern Status kiln_kernel_entries(
            IntPtr client, ref KernelDesc desc, NameFunction visit, IntPtr user);
        [DllImport(Library)]
        public static extern Status kiln_kernel_files(
            IntPtr client, ref KernelDesc desc, NameFunction visit, IntPtr user);
        [DllImport(Library)]
        public static extern Interface* kiln_kernel_interface(IntPtr kernel);
        [DllImport(Library)]
        public static extern IntPtr kiln_job_create(IntPtr client);
        [DllImport(Library)]
        public static extern void kiln_job_destroy(IntPtr job);
        [DllImport(Library)]
        public static extern IntPtr kiln_job_write(IntPtr job, IntPtr to, long offset, IntPtr size, IntPtr data);
        [DllImport(Library)]
        public static extern IntPtr kiln_job_receive(IntPtr job, IntPtr from, long offset, long size, IntPtr receive);
        [DllImport(Library)]
        public static extern IntPtr kiln_job_dispatch(IntPtr job, IntPtr kernel, int unit, uint x, uint y, uint z);
        [DllImport(Library)]
        public static extern IntPtr kiln_job_dispatch_indirect(IntPtr job, IntPtr kernel, IntPtr counts, long offset);
        [DllImport(Library)]
        public static extern IntPtr kiln_job_builtin(IntPtr job, string name);
        [DllImport(Library)]
        public static extern Status kiln_job_prepare(IntPtr job);
        [DllImport(Library)]
        public static extern Status kiln_job_submit(IntPtr job, IntPtr done, IntPtr user);
        [DllImport(Library)]
        public static extern void kiln_job_time(IntPtr job);
        [DllImport(Library)]
        public static extern IntPtr kiln_step_bind_range(
            IntPtr step, string name, IntPtr buffer, long offset, long size);
        [DllImport(Library)]
        public static extern IntPtr kiln_step_set(
            IntPtr step, string name, ScalarType type, byte* values, IntPtr count);
        [DllImport(Library)]
        public static extern IntPtr kiln_step_set_text(IntPtr step, string name, string value);
        [DllImport(Library)]
        public static extern void kiln_argument_set(IntPtr argument, ScalarType type, byte* values, IntPtr count);
        [DllImport(Library)]
        public static extern void kiln_argument_crop(IntPtr argument, int* origin, int* extent);

        [DllImport("libc")]
        public static extern int poll(ref PollDescriptor descriptor, IntPtr count, int timeoutMs);

        public static string Text(IntPtr text) => Marshal.PtrToStringUTF8(text);

        // Converts each item of a list that ends in NULL.
        public static T[] List<T>(IntPtr list, Func<IntPtr, T> convert)
        {
            var items = new List<T>();
            for (var item = (IntPtr*)list; *item != IntPtr.Zero; item++)
            {
                items.Add(convert(*item));
            }
            return items.ToArray();
        }
    }

    // Holds the C strings of a descriptor for the length of one call.
    sealed class NativeStrings : IDisposable
    {
        readonly List<IntPtr> blocks = new List<IntPtr>();

        public IntPtr Add(string text) => Keep(Marshal.StringToCoTaskMemUTF8(text));

        // Gives a list that ends in NULL, or NULL for no list.
        public IntPtr Add(IReadOnlyList<string> texts)
        {
            if (texts == null)
            {
                return IntPtr.Zero;
            }
            IntPtr list = Keep(Marshal.AllocCoTaskMem((texts.Count + 1) * IntPtr.Size));
            for (int i = 0; i <= texts.Count; i++)
            {
                Marshal.WriteIntPtr(list, i * IntPtr.Size, i < texts.Count ? Add(texts[i]) : IntPtr.Zero);
            }
            return list;
        }

        IntPtr Keep(IntPtr block)
        {
            blocks.Add(block);
            return block;
        }

        public void Dispose() => blocks.ForEach(Marshal.FreeCoTaskMem);
    }
}
