// Turns what a script has set on a shader into the arguments of one kernel's dispatch.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Kiln.Unity
{
    sealed class KernelBinder
    {
        const string SamplerPrefix = "sampler";

        // Something that the kernel takes. The shader's own setting comes before the global one.
        sealed class Slot
        {
            public string Name;
            public Property Own, Global;

            // Of a resource.
            public KernelResource Resource;
            public int CheckedStride;

            // Of a parameter.
            public ScalarType Type;
            public int[] Sources; // for each word that the daemon takes, its index in the raw data
            public int ElementWords, ArrayStrideWords;
            public Slot Block; // the cbuffer that it is in, or null

            public Property Bound => Own.Resource != null ? Own : Global;
        }

        readonly ShaderFile file;
        readonly Slot[] resources, parameters;

        // `shared` has the shader's values and constant buffers, and `bindings` this kernel's resources.
        public KernelBinder(ShaderFile file, Kernel kernel, PropertySheet shared, PropertySheet bindings)
        {
            this.file = file;
            Kernel = kernel;
            resources = kernel.Resources
                .Select(each => ResourceSlot(each, each.Kind == ResourceKind.UniformBlock ? shared : bindings))
                .ToArray();
            parameters = kernel.Parameters.Select(field => ParameterSlot(field, shared)).ToArray();
        }

        public Kernel Kernel { get; }

        string Place => $"{file.Name}.{Kernel.Name}";

        Slot ResourceSlot(KernelResource resource, PropertySheet sheet)
        {
            // "samplerHeight" has the filter and the wrap modes of the texture "Height".
            bool isSampler = resource.Kind == ResourceKind.Sampler &&
                resource.Name.StartsWith(SamplerPrefix, StringComparison.Ordinal);
            string property = resource.Name.Substring(isSampler ? SamplerPrefix.Length : 0);
            return new Slot
            {
                Name = resource.Name,
                Resource = resource,
                Own = sheet[property],
                Global = file.Player.Globals.Properties[property]
            };
        }

        // Unity copies a value's bytes into the constant buffer, so they have that buffer's padding.
        Slot ParameterSlot(KernelField field, PropertySheet sheet)
        {
            int words = Batch.WordsOf(field.Type);
            IEnumerable<int> sources = from index in Enumerable.Range(0, field.Count)
                                       from row in Enumerable.Range(0, field.Rows)
                                       from column in Enumerable.Range(0, field.Columns)
                                       from word in Enumerable.Range(0, words)
                                       select (index * field.ArrayStride + row * field.RowStride +
                                           column * field.ColumnStride) / sizeof(uint) + word;
            return new Slot
            {
                Name = field.Name,
                Own = sheet[field.Name],
                Global = file.Player.Globals.Properties[field.Name],
                Type = field.Type,
                Sources = sources.ToArray(),
                ElementWords = field.Rows * field.Columns * words,
                ArrayStrideWords = field.Count > 1 ? field.ArrayStride / sizeof(uint) : 0,
                Block = resources.FirstOrDefault(slot => slot.Resource.Kind == ResourceKind.UniformBlock &&
                    slot.Resource.Fields.Any(member => member.Name == field.Name)),
            };
        }

        // Throws unless every resource is set, and has textures made. It comes before the dispatch is
        // recorded, so that a mistake leaves no half of a step in the batch.
        public void Check()
        {
            foreach (Slot slot in resources)
            {
                object bound = slot.Bound.Resource;
                switch (slot.Resource.Kind)
                {
                    case ResourceKind.Sampler:
                        break;
                    case ResourceKind.SampledTexture:
                    case ResourceKind.StorageTexture:
                        CheckTexture(slot, bound as Texture);
                        break;
                    default:
                        if (bound != null || slot.Resource.Kind != ResourceKind.UniformBlock)
                        {
                            CheckBuffer(slot, bound as BufferStorage);
                        }
                        break;
                }
            }
        }

        void CheckTexture(Slot slot, Texture texture)
        {
            if (!texture)
            {
                throw new InvalidOperationException(
                    $"{Place}: the texture '{slot.Name}' is not set, or has been destroyed");
            }
            if (slot.Resource.Kind == ResourceKind.StorageTexture)
            {
                if (texture is RenderTexture && !((RenderTexture)texture).enableRandomWrite)
                {
                    throw new InvalidOperationException(
                        $"{Place}: the RenderTexture for '{slot.Name}' needs enableRandomWrite");
                }
                texture.Storage.Mip(slot.Bound.Mip);
            }
            texture.MatchSign(slot.Resource.Fields[0].Type);
        }

        void CheckBuffer(Slot slot, BufferStorage buffer)
        {
            if (buffer == null || !buffer.IsValid)
            {
                throw new InvalidOperationException(
                    $"{Place}: the buffer '{slot.Name}' is not set, or has been released");
            }
            KernelResource resource = slot.Resource;
            if (buffer.Stride != slot.CheckedStride && resource.Kind == ResourceKind.StorageBuffer)
            {
                slot.CheckedStride = buffer.Stride;
                if (buffer.Stride != resource.Stride && !resource.IsRaw)
                {
                    file.WarnOnce(
                        $"{Place}: the buffer for '{slot.Name}' has a stride of {buffer.Stride} bytes, but the " +
                        $"kernel's elements have {resource.Stride}");
                }
            }
        }

        // Gives the arguments to the dispatch that was recorded last.
        public void Record(Batch batch)
        {
            foreach (Slot slot in resources)
            {
                RecordResource(batch, slot, slot.Bound);
            }
            foreach (Slot slot in parameters)
            {
                Property value = slot.Own.WordCount > 0 ? slot.Own : slot.Global;
                if (value.WordCount > 0 && slot.Block?.Bound.Resource == null)
                {
                    RecordParameter(batch, slot, value);
                }
            }
        }

        static void RecordResource(Batch batch, Slot slot, Property bound)
        {
            switch (slot.Resource.Kind)
            {
                case ResourceKind.Sampler:
                    if (bound.Resource is Texture)
                    {
                        batch.Text(slot.Name, ((Texture)bound.Resource).Sampler);
                    }
                    break;
                case ResourceKind.SampledTexture:
                    batch.Bind(slot.Name, ((Texture)bound.Resource).Storage);
                    break;
                case ResourceKind.StorageTexture:
                    batch.Bind(slot.Name, ((Texture)bound.Resource).Storage.Mip(bound.Mip));
                    break;
                case ResourceKind.UniformBlock:
                    if (bound.Resource != null)
                    {
                        batch.Bind(slot.Name, ((BufferStorage)bound.Resource).Gpu, bound.Offset, bound.Size);
                    }
                    break;
                default:
                    GpuBuffer buffer = ((BufferStorage)bound.Resource).Gpu;
                    long spare = slot.Resource.Stride > 0 ? buffer.Size % slot.Resource.Stride : 0;
                    batch.Bind(slot.Name, buffer, 0, buffer.Size - spare);
                    break;
            }
        }

        void RecordParameter(Batch batch, Slot slot, Property value)
        {
            int count = slot.Sources.Length;
            if (slot.ArrayStrideWords > 0)
            {
                int elements = (value.WordCount + slot.ArrayStrideWords - 1) / slot.ArrayStrideWords;
                count = Math.Min(count, elements * slot.ElementWords);
            }
            int at = batch.Value(slot.Name, slot.Type, count);
            uint[] words = batch.Words;
            for (int i = 0; i < count; i++)
            {
                int source = slot.Sources[i];
                words[at + i] = source < value.WordCount ? value.Words[source] : 0;
            }
            if (value.IsFloat ? slot.Type == ScalarType.Int32 ||
                slot.Type == ScalarType.UInt32 : slot.Type == ScalarType.Float32)
            {
                Reconcile(slot, value, new Span<uint>(words, at, count));
            }
        }

        // A global is converted to the variable's type. A shader's own value keeps its bits.
        void Reconcile(Slot slot, Property value, Span<uint> words)
        {
            for (int i = 0; i < words.Length; i++)
            {
                if (value == slot.Global)
                {
                    double number = value.Number(slot.Sources[i]);
                    words[i] = value.IsFloat ? (uint)(long)number : (uint)BitConverter.SingleToInt32Bits((float)number);
                }
                else if (words[i] != 0)
                {
                    string kinds = value.IsFloat
                        ? "an integer, and gets the bits of a float: use SetInt or SetInts"
                        : "a float, and gets the bits of an integer: use SetFloat or SetFloats";
                    file.WarnOnce($"{Place}: '{slot.Name}' is {kinds}");
                    return;
                }
            }
        }
    }
}
