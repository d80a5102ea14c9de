// The GPU buffer behind a ComputeBuffer or a GraphicsBuffer, and the checks on its transfers.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Unity.Collections;

namespace Kiln.Unity
{
    sealed unsafe class BufferStorage
    {
        static readonly Dictionary<Type, int> elementSizes = new Dictionary<Type, int>();

        readonly Device device = Player.Current.Device;
        GpuBuffer gpu;

        // Between BeginWrite and EndWrite.
        byte[] staged;
        int stagedIndex;

        public BufferStorage(int count, int stride)
        {
            if (count <= 0 || stride <= 0)
            {
                throw new ArgumentException(
                    $"a buffer needs a count and a stride above zero, not {count} and {stride}");
            }
            Count = count;
            Stride = stride;
            gpu = device.Allocate().CreateBuffer((long)count * stride);
        }

        public int Count { get; }
        public int Stride { get; }
        public int Size => checked(Count * Stride);
        public bool IsValid => gpu != null && device.Connection.IsOpen;
        public GpuBuffer Gpu =>
            IsValid ? gpu : throw new ObjectDisposedException("buffer", "the buffer has been released");

        public void Release()
        {
            device.Release(gpu);
            gpu = null;
        }

        public void CheckRange(long offset, long size)
        {
            if (offset < 0 || size < 0 || offset + size > Gpu.Size)
            {
                throw new ArgumentException(
                    $"{size} bytes at offset {offset} leave a buffer of {Count} x {Stride} bytes");
            }
        }

        // Both the index and the count are in the array's elements.
        void CheckTransfer(Type element, int elementSize, int index, int count)
        {
            if (Stride % elementSize != 0 && elementSize % Stride != 0)
            {
                throw new ArgumentException(
                    $"{element.Name} has {elementSize} bytes, which does not match the buffer's stride of {Stride}: " +
                    "one must be a multiple of the other");
            }
            CheckRange((long)index * elementSize, (long)count * elementSize);
        }

        static bool IsBlittable(Type type)
        {
            if (type.IsPrimitive || type.IsPointer)
            {
                return type != typeof(bool) && type != typeof(char);
            }
            const BindingFlags All = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
            return type.IsValueType && type.GetFields(All).All(field => IsBlittable(field.FieldType));
        }

        static int ElementSize(Type type)
        {
            if (!elementSizes.TryGetValue(type, out int size))
            {
                if (!IsBlittable(type))
                {
                    throw new ArgumentException(
                        $"{type.Name} is not blittable: a buffer's elements may hold no bool, char or reference");
                }
                size = elementSizes[type] = Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
            }
            return size;
        }

        public void Write(Array data, int dataIndex, int index, int count) =>
            Transfer(data, dataIndex, index, count, true);

        public void Read(Array data, int dataIndex, int index, int count) =>
            Transfer(data, dataIndex, index, count, false);

        void Transfer(Array data, int dataIndex, int index, int count, bool writes)
        {
            if (dataIndex < 0 || count < 0 || count > data.Length - dataIndex)
            {
                throw new ArgumentOutOfRangeException(
                    nameof(count), $"{count} elements at index {dataIndex} leave an array of {data.Length}");
            }
            Type element = data.GetType().GetElementType();
            int size = ElementSize(element);
            CheckTransfer(element, size, index, count);
            GCHandle pin = GCHandle.Alloc(data, GCHandleType.Pinned);
            try
            {
                var start = (IntPtr)((byte*)pin.AddrOfPinnedObject() + (long)dataIndex * size);
                if (writes)
                {
                    device.Write(Gpu, (long)index * size, start, (long)count * size);
                }
                else
                {
                    device.Read(Gpu, (long)index * size, start, (long)count * size);
                }
            }
            finally
            {
                pin.Free();
            }
        }

        public void Write<T>(NativeArray<T> data, int index) where T : struct
        {
            CheckTransfer(typeof(T), Elements<T>.Size, index, data.Length);
            ArraySegment<byte> bytes = data.Bytes;
            fixed (byte* start = bytes.Array)
            {
                device.Write(Gpu, (long)index * Elements<T>.Size, (IntPtr)(start + bytes.Offset), bytes.Count);
            }
        }

        public NativeArray<T> BeginWrite<T>(int index, int count) where T : struct
        {
            CheckTransfer(typeof(T), Elements<T>.Size, index, count);
            staged = new byte[checked(count * Elements<T>.Size)];
            stagedIndex = index;
            return new NativeArray<T>(staged, 0, staged.Length);
        }

        public void EndWrite<T>(int count) where T : struct
        {
            if (staged == null)
            {
                throw new InvalidOperationException("no write to this buffer has begun");
            }
            Write(new NativeArray<T>(staged, 0, staged.Length).GetSubArray(0, count), stagedIndex);
            staged = null;
        }

        public void SetCounter(uint value)
        {
            GpuBuffer counter = Gpu.Counter;
            Batch batch = device.Record();
            batch.Builtin("fill");
            batch.Bind("to", counter);
            int at = batch.Value("value", ScalarType.UInt32, 1);
            batch.Words[at] = value;
        }

        public void CopyCounter(BufferStorage to, int offset)
        {
            to.CheckRange(offset, sizeof(uint));
            Copy(Gpu.Counter, to.Gpu, offset);
        }

        public void CopyTo(BufferStorage to)
        {
            if (to.Gpu.Size != Gpu.Size)
            {
                throw new ArgumentException($"a buffer of {Gpu.Size} bytes cannot be copied to one of {to.Gpu.Size}");
            }
            Copy(Gpu, to.Gpu, 0);
        }

        void Copy(GpuBuffer from, GpuBuffer to, int offset)
        {
            Batch batch = device.Record();
            batch.Builtin("copy");
            batch.Bind("from", from);
            batch.Bind("to", to, offset, from.Size);
        }
    }
}
