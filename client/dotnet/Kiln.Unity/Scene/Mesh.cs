// A mesh as arrays on the CPU, with one submesh of triangles.
using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public enum MeshTopology
    {
        Triangles = 0, Quads = 2, Lines = 3, LineStrip = 4, Points = 5,
    }

    public sealed class Mesh : Object
    {
        Vector3[] positions, directions;
        Vector2[] coordinates;
        Color[] tints;
        int[] indices;

        public Mesh()
        {
            Clear();
        }

        // As in Unity, each array is copied on its way in and out.
        public Vector3[] vertices { get => positions.ToArray(); set => positions = value.ToArray(); }
        public Vector3[] normals { get => directions.ToArray(); set => directions = value.ToArray(); }
        public Vector2[] uv { get => coordinates.ToArray(); set => coordinates = value.ToArray(); }
        public Color[] colors { get => tints.ToArray(); set => tints = value.ToArray(); }

        public int[] triangles
        {
            get { return indices.ToArray(); }
            set
            {
                indices = value.ToArray();
                RecalculateBounds();
            }
        }

        public IndexFormat indexFormat { get; set; }
        public Bounds bounds { get; set; }
        public int vertexCount => positions.Length;
        public int subMeshCount => 1;

        public uint GetIndexCount(int submesh) => (uint)indices.Length;
        public uint GetIndexStart(int submesh) => 0;
        public uint GetBaseVertex(int submesh) => 0;
        public void SetVertices(IEnumerable<Vector3> inVertices) => positions = inVertices.ToArray();
        public void SetNormals(IEnumerable<Vector3> inNormals) => directions = inNormals.ToArray();
        public void SetColors(IEnumerable<Color> inColors) => tints = inColors.ToArray();

        public void SetTriangles(IEnumerable<int> triangles, int submesh, bool calculateBounds = true)
        {
            this.triangles = submesh == 0
                ? triangles.ToArray()
                : throw new NotSupportedException("a mesh has only submesh 0");
        }

        public void Clear()
        {
            positions = directions = Array.Empty<Vector3>();
            coordinates = Array.Empty<Vector2>();
            tints = Array.Empty<Color>();
            indices = Array.Empty<int>();
        }

        public void RecalculateBounds()
        {
            var box = new Bounds(positions.FirstOrDefault(), Vector3.zero);
            foreach (Vector3 position in positions)
            {
                box.Encapsulate(position);
            }
            bounds = box;
        }

        // Each triangle counts by its area.
        public void RecalculateNormals()
        {
            var sums = new Vector3[positions.Length];
            for (int i = 0; i < indices.Length; i++)
            {
                int first = i - i % 3;
                Vector3 corner = positions[indices[first]];
                sums[indices[i]] += Vector3.Cross(
                    positions[indices[first + 1]] - corner, positions[indices[first + 2]] - corner);
            }
            directions = Array.ConvertAll(sums, sum => sum.magnitude > 0 ? sum / sum.magnitude : sum);
        }
    }

    public sealed class MeshFilter : Component
    {
        public Mesh sharedMesh { get; set; }

        public Mesh mesh
        {
            get { return sharedMesh ?? (sharedMesh = new Mesh()); }
            set { sharedMesh = value; }
        }
    }
}

namespace UnityEngine.Rendering
{
    public enum IndexFormat
    {
        UInt16, UInt32,
    }

    public enum ShadowCastingMode
    {
        Off, On, TwoSided, ShadowsOnly,
    }
}
