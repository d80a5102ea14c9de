// Kernels: where one comes from, and what the daemon says that it takes.
using System;
using System.Collections.Generic;

namespace Kiln
{
    /// <summary>A kernel to load: a file, text, or one that the daemon keeps under a name.</summary>
    public sealed class KernelSource
    {
        /// <summary>The file. With <see cref="Text"/>, it only gives the language and a name.</summary>
        public string Path { get; set; }
        public string Text { get; set; }
        public string Name { get; set; }

        /// <summary>The kernel's name, if the file has several.</summary>
        public string Entry { get; set; }

        /// <summary>Macros, each "NAME" or "NAME=TEXT".</summary>
        public IReadOnlyList<string> Defines { get; set; }
        public IReadOnlyList<string> IncludePaths { get; set; }

        /// <summary>Specialisation constants, each "NAME=NUMBER".</summary>
        public IReadOnlyList<string> Constants { get; set; }

        /// <summary>The sanitizer's checks: "all", or kinds with commas between them. Default: none.</summary>
        public string Sanitize { get; set; }

        internal unsafe Native.KernelDesc Describe(NativeStrings strings)
        {
            return new Native.KernelDesc
            {
                StructSize = (IntPtr)sizeof(Native.KernelDesc),
                Path = strings.Add(Path),
                Source = strings.Add(Text),
                Name = strings.Add(Name),
                Entry = strings.Add(Entry),
                Defines = strings.Add(Defines),
                IncludePaths = strings.Add(IncludePaths),
                Constants = strings.Add(Constants),
                Sanitize = strings.Add(Sanitize),
            };
        }
    }

    public enum ScalarType
    {
        Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float16, Float32, Float64,
    }

    public enum ResourceKind
    {
        StorageBuffer, UniformBlock, TypedBuffer, SampledTexture, StorageTexture, Sampler,
    }

    /// <summary>
    /// A parameter, or a member of a buffer's element: <see cref="Count"/> matrices of scalars, where a
    /// vector is one row. Offsets and strides are in bytes.
    /// </summary>
    public sealed unsafe class KernelField
    {
        readonly Native.Field layout;

        internal KernelField(IntPtr native)
        {
            layout = *(Native.Field*)native;
            Name = Native.Text(layout.Name);
        }

        public string Name { get; }
        public ScalarType Type => layout.Type;
        public int Count => (int)layout.Count;
        public int Rows => (int)layout.Rows;
        public int Columns => (int)layout.Columns;
        public int Offset => (int)layout.Offset;
        public int ArrayStride => (int)layout.ArrayStride;
        public int RowStride => (int)layout.RowStride;
        public int ColumnStride => (int)layout.ColumnStride;
    }

    /// <summary>A buffer, texture or sampler that a kernel uses.</summary>
    public sealed unsafe class KernelResource
    {
        internal KernelResource(IntPtr native)
        {
            var resource = (Native.Resource*)native;
            Name = Native.Text(resource->Name);
            Kind = resource->Kind;
            Writable = resource->Writable != 0;
            Stride = (int)resource->Stride;
            Fields = Native.List(resource->Fields, item => new KernelField(item));
            IsRaw = resource->Raw != 0;
        }

        public string Name { get; }
        public ResourceKind Kind { get; }
        public bool Writable { get; }

        /// <summary>The bytes of an element.</summary>
        public int Stride { get; }
        public IReadOnlyList<KernelField> Fields { get; }

        /// <summary>Whether it is a ByteAddressBuffer, whose elements have no type.</summary>
        public bool IsRaw { get; }
    }

    /// <summary>A compiled kernel.</summary>
    public sealed unsafe class Kernel : ConnectionObject
    {
        internal Kernel(Connection connection, IntPtr handle) : base(connection, handle)
        {
            Native.Interface* takes = Native.kiln_kernel_interface(handle);
            Name = Native.Text(takes->Name);
            GroupSize = new[] { (int)takes->GroupWidth, (int)takes->GroupHeight, (int)takes->GroupDepth };
            Resources = Native.List(takes->Resources, item => new KernelResource(item));
            Parameters = Native.List(takes->Parameters, item => new KernelField(item));
            Warnings = Native.List(takes->Warnings, Native.Text);
        }

        public string Name { get; }
        public IReadOnlyList<int> GroupSize { get; }
        public IReadOnlyList<KernelResource> Resources { get; }
        public IReadOnlyList<KernelField> Parameters { get; }
        public IReadOnlyList<string> Warnings { get; }

        internal override void Destroy(IntPtr live) => Native.kiln_kernel_destroy(live);
    }
}
