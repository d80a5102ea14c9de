// Buffers and textures, and blocking transfers to and from them.
using System;

namespace Kiln
{
    public enum TextureKind
    {
        None, Texture1D, Texture2D, Texture3D, Texture2DArray, Cube, CubeArray,
    }

    /// <summary>A buffer, or a texture: a buffer that kernels see as an image.</summary>
    public sealed unsafe class GpuBuffer : ConnectionObject
    {
        // Of a counter or a mip level, the buffer that it is part of and whose life it shares.
        readonly GpuBuffer whole;
        readonly GpuBuffer[] levels;
        GpuBuffer counter;

        internal GpuBuffer(Connection connection, IntPtr handle, GpuBuffer whole = null) : base(connection, handle)
        {
            this.whole = whole;
            Native.BufferDesc* desc = Native.kiln_buffer_describe(handle);
            Size = (long)desc->Size;
            Kind = desc->Texture;
            Format = Native.Text(desc->Format);
            Width = (int)desc->Width;
            Height = (int)desc->Height;
            Depth = (int)desc->Depth;
            levels = new GpuBuffer[desc->Mips];
        }

        /// <summary>In bytes. Of a texture, those of its first level.</summary>
        public long Size { get; }
        public TextureKind Kind { get; }
        public string Format { get; }
        public int Width { get; }
        public int Height { get; }

        /// <summary>A texture's depth, or its layers.</summary>
        public int Depth { get; }
        public int MipCount => levels.Length;

        internal GpuBuffer Whole => whole ?? this;

        internal override bool IsAlive => base.IsAlive && (whole == null || whole.IsAlive);

        /// <summary>The counter that Append and Consume use, as a buffer of one uint.</summary>
        public GpuBuffer Counter
        {
            get
            {
                lock (Connection.Gate)
                {
                    if (whole != null)
                    {
                        throw new InvalidOperationException("a counter or a mip level has no counter");
                    }
                    return counter ?? (counter = new GpuBuffer(Connection, Native.kiln_buffer_counter(Handle), this));
                }
            }
        }

        /// <summary>One level of a texture, as a texture. It lives as long as this one.</summary>
        public GpuBuffer Mip(int level)
        {
            if (level < 0 || level >= MipCount)
            {
                throw new ArgumentOutOfRangeException(
                    nameof(level), $"there is no mip level {level} in a texture of {MipCount}");
            }
            lock (Connection.Gate)
            {
                return MipCount == 1
                    ? this
                    : levels[level]
                        ?? (levels[level] = new GpuBuffer(Connection, Native.kiln_buffer_mip(Handle, level), this));
            }
        }

        /// <summary>
        /// A shared buffer's memory. Do not touch it while a job uses it, nor after the buffer or its
        /// connection is disposed.
        /// </summary>
        public Span<T> AsSpan<T>() where T : struct
        {
            lock (Connection.Gate)
            {
                void* data = Native.kiln_buffer_data(Handle);
                if (data == null)
                {
                    throw new InvalidOperationException(
                        "only a shared buffer is in this process's memory: use Read and Write");
                }
                return new Span<T>(data, checked((int)(Size / Elements<T>.Size)));
            }
        }

        /// <summary>Writes at an offset in bytes, after earlier jobs, and waits for that.</summary>
        public void Write<T>(ReadOnlySpan<T> data, long offset = 0) where T : struct
        {
            fixed (byte* start = &Elements<T>.Start(data))
            {
                Write((IntPtr)start, offset, (long)data.Length * Elements<T>.Size);
            }
        }

        public void Write<T>(T[] data, long offset = 0) where T : struct => Write(new ReadOnlySpan<T>(data), offset);

        /// <summary>Fills <paramref name="data"/> from an offset in bytes, after earlier jobs.</summary>
        public void Read<T>(Span<T> data, long offset = 0) where T : struct
        {
            fixed (byte* start = &Elements<T>.Start(data))
            {
                Read((IntPtr)start, offset, (long)data.Length * Elements<T>.Size);
            }
        }

        public void Read<T>(T[] data, long offset = 0) where T : struct => Read(new Span<T>(data), offset);

        /// <summary>Reads the whole buffer.</summary>
        public T[] ToArray<T>() where T : struct
        {
            if (Size % Elements<T>.Size != 0)
            {
                throw new ArgumentException(
                    $"{Size} bytes are not a whole number of {typeof(T).Name} ({Elements<T>.Size} bytes)");
            }
            var data = new T[Size / Elements<T>.Size];
            Read(data);
            return data;
        }

        internal void Write(IntPtr data, long offset, long size)
        {
            lock (Connection.Gate)
            {
                Connection.Check(Native.kiln_buffer_write(Handle, offset, (IntPtr)size, (byte*)data));
            }
        }

        internal void Read(IntPtr data, long offset, long size)
        {
            lock (Connection.Gate)
            {
                Connection.Check(Native.kiln_buffer_read(Handle, offset, (IntPtr)size, (byte*)data));
            }
        }

        /// <summary>Gives it a name, under which it outlives this connection.</summary>
        public void Publish(string name, bool durable = false)
        {
            lock (Connection.Gate)
            {
                Connection.Check(Native.kiln_buffer_publish(Handle, name, Convert.ToInt32(durable)));
            }
        }

        internal override void Destroy(IntPtr live) => Native.kiln_buffer_destroy(live);

        /// <summary>Frees it. For a counter or a mip level this does nothing.</summary>
        public override void Dispose()
        {
            if (whole == null)
            {
                base.Dispose();
            }
        }
    }
}
