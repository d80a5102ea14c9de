// Unity's NativeArray. Its memory is a managed array of bytes, so one that is not disposed is no leak.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using Kiln;

namespace Unity.Collections
{
    public enum Allocator
    {
        Invalid, None, Temp, TempJob, Persistent,
    }

    public enum NativeArrayOptions
    {
        UninitializedMemory, ClearMemory,
    }

    public struct NativeArray<T> : IDisposable, IEnumerable<T> where T : struct
    {
        ArraySegment<byte> bytes;

        internal NativeArray(byte[] memory, int offset, int size)
        {
            bytes = new ArraySegment<byte>(memory, offset, size - size % Elements<T>.Size);
        }

        public NativeArray(int length, Allocator allocator, NativeArrayOptions options = NativeArrayOptions.ClearMemory)
        {
            bytes = new ArraySegment<byte>(new byte[checked(length * Elements<T>.Size)]);
        }

        public NativeArray(T[] array, Allocator allocator) : this(array.Length, allocator)
        {
            CopyFrom(array);
        }

        public NativeArray(NativeArray<T> array, Allocator allocator) : this(array.Length, allocator)
        {
            CopyFrom(array);
        }

        internal ArraySegment<byte> Bytes => IsCreated ? bytes : throw new ObjectDisposedException("NativeArray");

        public int Length => bytes.Count / Elements<T>.Size;
        public bool IsCreated => bytes.Array != null;

        public T this[int index]
        {
            get { return AsSpan()[index]; }
            set
            {
                Span<T> elements = AsSpan();
                elements[index] = value;
            }
        }

        public Span<T> AsSpan() => MemoryMarshal.Cast<byte, T>(new Span<byte>(Bytes.Array, bytes.Offset, bytes.Count));
        public ReadOnlySpan<T> AsReadOnlySpan() => AsSpan();
        public T[] ToArray() => AsSpan().ToArray();
        public void Dispose() => bytes = default(ArraySegment<byte>);

        static void CopyAll(ReadOnlySpan<T> from, Span<T> to)
        {
            if (from.Length != to.Length)
            {
                throw new ArgumentException($"{from.Length} elements cannot be copied to an array of {to.Length}");
            }
            from.CopyTo(to);
        }

        public void CopyFrom(T[] array) => CopyAll(array, AsSpan());
        public void CopyFrom(NativeArray<T> array) => CopyAll(array.AsSpan(), AsSpan());
        public void CopyTo(T[] array) => CopyAll(AsSpan(), array);
        public void CopyTo(NativeArray<T> array) => array.CopyFrom(this);

        public static void Copy(NativeArray<T> src, NativeArray<T> dst) => dst.CopyFrom(src);
        public static void Copy(T[] src, NativeArray<T> dst) => dst.CopyFrom(src);
        public static void Copy(NativeArray<T> src, T[] dst) => src.CopyTo(dst);
        public static void Copy(NativeArray<T> src, NativeArray<T> dst, int length) => Copy(src, 0, dst, 0, length);
        public static void Copy(T[] src, NativeArray<T> dst, int length) => Copy(src, 0, dst, 0, length);
        public static void Copy(NativeArray<T> src, T[] dst, int length) => Copy(src, 0, dst, 0, length);
        public static void Copy(NativeArray<T> src, int srcIndex, NativeArray<T> dst, int dstIndex, int length) =>
            dst.GetSubArray(dstIndex, length).CopyFrom(src.GetSubArray(srcIndex, length));
        public static void Copy(T[] src, int srcIndex, NativeArray<T> dst, int dstIndex, int length) =>
            CopyAll(new Span<T>(src, srcIndex, length), dst.AsSpan().Slice(dstIndex, length));
        public static void Copy(NativeArray<T> src, int srcIndex, T[] dst, int dstIndex, int length) =>
            CopyAll(src.AsSpan().Slice(srcIndex, length), new Span<T>(dst, dstIndex, length));

        public NativeArray<T> GetSubArray(int start, int length)
        {
            if (start < 0 || length < 0 || length > Length - start)
            {
                throw new ArgumentOutOfRangeException(
                    nameof(length), $"{length} elements at index {start} leave an array of {Length}");
            }
            return new NativeArray<T>(Bytes.Array, bytes.Offset + start * Elements<T>.Size, length * Elements<T>.Size);
        }

        public NativeArray<U> Reinterpret<U>() where U : struct => Reinterpret<U>(Elements<U>.Size);

        public NativeArray<U> Reinterpret<U>(int expectedTypeSize) where U : struct
        {
            if (expectedTypeSize != Elements<T>.Size || bytes.Count % Elements<U>.Size != 0)
            {
                throw new InvalidOperationException(
                    $"{Length} of {typeof(T).Name} ({Elements<T>.Size} bytes) cannot be seen as {typeof(U).Name} " +
                    $"({Elements<U>.Size} bytes)");
            }
            return new NativeArray<U>(Bytes.Array, bytes.Offset, bytes.Count);
        }

        public IEnumerator<T> GetEnumerator()
        {
            for (int i = 0; i < Length; i++)
            {
                yield return this[i];
            }
        }

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}

namespace Unity.Collections.LowLevel.Unsafe
{
    public static class UnsafeUtility
    {
        public static int SizeOf<T>() where T : struct => Elements<T>.Size;
    }
}
