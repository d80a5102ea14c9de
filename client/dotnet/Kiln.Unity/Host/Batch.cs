// The GPU commands that scripts have given since the last flush, as a flat list that is cheap to
// record and to compare with an earlier frame's.
using System;
using System.Collections.Generic;

namespace Kiln.Unity
{
    sealed unsafe class Batch
    {
        // The first five begin a step. The others are arguments of the step before them.
        enum Kind
        {
            Dispatch, DispatchIndirect, Builtin, Write, Read, Range, Box, Text, Value,
        }

        // All of a command but its values, which are `Size` words at `At` in the batch's words.
        struct Entry
        {
            public Kind Kind;
            public ScalarType Type;
            public int At;
            public long Offset, Size;
            public string Name;
            public GpuBuffer Buffer;
            public object Detail; // a Kernel, a Box or a string
        }

        // A value of a job that was built from a batch.
        public struct Argument
        {
            public IntPtr Handle;
            public ScalarType Type;
            public int At, Words;

            public int Count => Words / WordsOf(Type);
        }

        Entry[] entries = new Entry[64];
        int entryCount;

        public uint[] Words { get; private set; } = new uint[256];
        public int WordCount { get; private set; }
        public int StepCount { get; private set; }

        // How many bytes the batch writes and reads.
        public long TransferSize { get; private set; }

        public static int WordsOf(ScalarType type)
        {
            return type == ScalarType.Float64 || type == ScalarType.Int64 || type == ScalarType.UInt64 ? 2 : 1;
        }

        public void Clear()
        {
            Array.Clear(entries, 0, entryCount);
            entryCount = 0;
            WordCount = 0;
            StepCount = 0;
            TransferSize = 0;
        }

        ref Entry Add(Kind kind)
        {
            if (entryCount == entries.Length)
            {
                Array.Resize(ref entries, 2 * entryCount);
            }
            StepCount += kind < Kind.Range ? 1 : 0;
            entries[entryCount].Kind = kind;
            return ref entries[entryCount++];
        }

        ref Entry Add(Kind kind, GpuBuffer buffer, long offset, long size)
        {
            ref Entry entry = ref Add(kind);
            entry.Buffer = buffer;
            entry.Offset = offset;
            entry.Size = size;
            return ref entry;
        }

        int Reserve(int count)
        {
            if (WordCount + count > Words.Length)
            {
                var larger = new uint[Math.Max(WordCount + count, 2 * Words.Length)];
                Array.Copy(Words, larger, WordCount);
                Words = larger;
            }
            WordCount += count;
            return WordCount - count;
        }

        public void Dispatch(Kernel kernel, int x, int y, int z)
        {
            Add(Kind.Dispatch).Detail = kernel;
            int at = Value("@groups", ScalarType.UInt32, 3);
            Words[at] = (uint)x;
            Words[at + 1] = (uint)y;
            Words[at + 2] = (uint)z;
        }

        public void DispatchIndirect(Kernel kernel, GpuBuffer counts, long offset) =>
            Add(Kind.DispatchIndirect, counts, offset, 0).Detail = kernel;

        public void Builtin(string name) => Add(Kind.Builtin).Name = name;

        public void Write(GpuBuffer to, long offset, IntPtr data, int size)
        {
            int at = Reserve((size + sizeof(uint) - 1) / sizeof(uint));
            fixed (uint* words = Words)
            {
                Buffer.MemoryCopy((void*)data, words + at, size, size);
            }
            Add(Kind.Write, to, offset, size).At = at;
            TransferSize += size;
        }

        // `transferred` differs from `size` if a box follows.
        public void Read(GpuBuffer from, long offset, long size, long transferred)
        {
            Add(Kind.Read, from, offset, 0).Size = size;
            TransferSize += transferred;
        }

        public void Bind(string name, GpuBuffer buffer, long offset = 0, long size = Job.Rest) =>
            Add(Kind.Range, buffer, offset, size).Name = name;

        public void Bind(string name, GpuBuffer texture, Box box)
        {
            ref Entry entry = ref Add(Kind.Box, texture, 0, 0);
            entry.Name = name;
            entry.Detail = box;
        }

        public void Text(string name, string text)
        {
            ref Entry entry = ref Add(Kind.Text);
            entry.Name = name;
            entry.Detail = text;
        }

        // Returns where in Words the caller must put the value.
        public int Value(string name, ScalarType type, int words)
        {
            ref Entry entry = ref Add(Kind.Value);
            entry.Name = name;
            entry.Type = type;
            entry.Size = words;
            entry.At = Reserve(words);
            return entry.At;
        }

        public void Value(string name, params float[] values)
        {
            int at = Value(name, ScalarType.Float32, values.Length);
            Buffer.BlockCopy(values, 0, Words, at * sizeof(uint), values.Length * sizeof(float));
        }

        // Whether the two differ at most in their values and in the bytes that they write.
        public bool HasShapeOf(Batch other)
        {
            if (entryCount != other.entryCount || WordCount != other.WordCount)
            {
                return false;
            }
            for (int i = 0; i < entryCount; i++)
            {
                ref Entry mine = ref entries[i];
                ref Entry theirs = ref other.entries[i];
                if (mine.Kind != theirs.Kind || mine.Type != theirs.Type || mine.Offset != theirs.Offset ||
                    mine.Size != theirs.Size || mine.Buffer != theirs.Buffer || mine.Name != theirs.Name ||
                    !Equals(mine.Detail, theirs.Detail))
                {
                    return false;
                }
            }
            return true;
        }

        public bool Uses(GpuBuffer buffer) =>
            Array.FindIndex(entries, 0, entryCount, entry => entry.Buffer?.Whole == buffer) >= 0;

        // Adds the commands to a job, whose writes take their bytes from `words`: this batch's Words,
        // pinned for as long as the job is run. `arguments`, if given, gets the job's values.
        public void Build(Job job, uint* words, List<Argument> arguments = null)
        {
            Step step = null;
            for (int i = 0; i < entryCount; i++)
            {
                ref Entry entry = ref entries[i];
                if (entry.Kind < Kind.Range)
                {
                    step = BuildStep(job, ref entry, words);
                }
                else if (entry.Kind == Kind.Range)
                {
                    step.Bind(entry.Name, entry.Buffer, entry.Offset, entry.Size);
                }
                else if (entry.Kind == Kind.Box)
                {
                    step.Bind(entry.Name, entry.Buffer, (Box)entry.Detail);
                }
                else if (entry.Kind == Kind.Text)
                {
                    step.Set(entry.Name, (string)entry.Detail);
                }
                else
                {
                    var value = new Argument { Type = entry.Type, At = entry.At, Words = (int)entry.Size };
                    value.Handle = step.Set(entry.Name, entry.Type, (byte*)(words + entry.At), value.Count);
                    arguments?.Add(value);
                }
            }
        }

        static Step BuildStep(Job job, ref Entry entry, uint* words)
        {
            switch (entry.Kind)
            {
                case Kind.Dispatch:
                    return job.DispatchGroups((Kernel)entry.Detail, 0); // "@groups" follows as a value
                case Kind.DispatchIndirect:
                    return job.DispatchIndirect((Kernel)entry.Detail, entry.Buffer, entry.Offset);
                case Kind.Write:
                    return job.Write(entry.Buffer, entry.Offset, entry.Size, (IntPtr)(words + entry.At));
                case Kind.Read:
                    return job.Receive(entry.Buffer, entry.Offset, entry.Size);
                default:
                    return job.Builtin(entry.Name);
            }
        }
    }
}
