// Rectangles, boxes and rays.
using System;

namespace UnityEngine
{
    [Serializable]
    public struct Rect
    {
        public float x, y, width, height;

        public Rect(float x, float y, float width, float height)
        {
            this.x = x;
            this.y = y;
            this.width = width;
            this.height = height;
        }

        public Rect(Vector2 position, Vector2 size) : this(position.x, position.y, size.x, size.y)
        {
        }

        public Vector2 position => new Vector2(x, y);
        public Vector2 size => new Vector2(width, height);
        public Vector2 center => position + size / 2;
        public Vector2 min => position;
        public Vector2 max => position + size;
        public float xMin => x;
        public float yMin => y;
        public float xMax => x + width;
        public float yMax => y + height;

        public bool Contains(Vector2 point) => point.x >= x && point.x < xMax && point.y >= y && point.y < yMax;
    }

    [Serializable]
    public struct Bounds
    {
        public Vector3 center, extents;

        public Bounds(Vector3 center, Vector3 size)
        {
            this.center = center;
            extents = size / 2;
        }

        public Vector3 size
        {
            get { return extents * 2; }
            set { extents = value / 2; }
        }

        public Vector3 min
        {
            get { return center - extents; }
            set { SetMinMax(value, max); }
        }

        public Vector3 max
        {
            get { return center + extents; }
            set { SetMinMax(min, value); }
        }

        public void SetMinMax(Vector3 min, Vector3 max) => this = new Bounds((min + max) / 2, max - min);
        public void Encapsulate(Vector3 point) => Encapsulate(new Bounds(point, Vector3.zero));
        public void Encapsulate(Bounds bounds) => SetMinMax(Vector3.Min(min, bounds.min), Vector3.Max(max, bounds.max));
        public void Expand(float amount) => size += Vector3.one * amount;
        public Vector3 ClosestPoint(Vector3 point) => Vector3.Max(min, Vector3.Min(max, point));
        public bool Contains(Vector3 point) => ClosestPoint(point).Equals(point);
        public bool Intersects(Bounds bounds) => new Bounds(center, size + bounds.size).Contains(bounds.center);
    }

    public struct Ray
    {
        public Ray(Vector3 origin, Vector3 direction)
        {
            this.origin = origin;
            this.direction = direction.normalized;
        }

        public Vector3 origin { get; }
        public Vector3 direction { get; }

        public Vector3 GetPoint(float distance) => origin + direction * distance;
    }
}
