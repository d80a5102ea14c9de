// Unity's vector of four floats.
using System;
using Kiln.Unity;

namespace UnityEngine
{
    [Serializable]
    public struct Vector4 : IEquatable<Vector4>
    {
        public const float kEpsilon = 1e-5f;

        public float x, y, z, w;

        public Vector4(float x, float y, float z, float w)
        {
            this.x = x;
            this.y = y;
            this.z = z;
            this.w = w;
        }

        public Vector4(float x, float y) : this(x, y, 0, 0)
        {
        }

        public Vector4(float x, float y, float z) : this(x, y, z, 0)
        {
        }

        public static Vector4 zero => new Vector4(0, 0, 0, 0);
        public static Vector4 one => new Vector4(1, 1, 1, 1);
        public static Vector4 positiveInfinity => one * float.PositiveInfinity;
        public static Vector4 negativeInfinity => one * float.NegativeInfinity;

        public float sqrMagnitude => Dot(this, this);
        public float magnitude => Mathf.Sqrt(sqrMagnitude);
        public Vector4 normalized => magnitude > kEpsilon ? this / magnitude : zero;

        public float this[int index]
        {
            get { return Components.At<Vector4, float>(ref this, index); }
            set { Components.At<Vector4, float>(ref this, index) = value; }
        }

        public void Set(float newX, float newY, float newZ, float newW) => this = new Vector4(newX, newY, newZ, newW);
        public void Normalize() => this = normalized;
        public void Scale(Vector4 scale) => this = Scale(this, scale);

        public static float Dot(Vector4 a, Vector4 b) => a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
        public static float Distance(Vector4 a, Vector4 b) => (a - b).magnitude;
        public static float SqrMagnitude(Vector4 a) => a.sqrMagnitude;
        public static Vector4 Scale(Vector4 a, Vector4 b) => new Vector4(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w);
        public static Vector4 Min(Vector4 a, Vector4 b) =>
            new Vector4(Mathf.Min(a.x, b.x), Mathf.Min(a.y, b.y), Mathf.Min(a.z, b.z), Mathf.Min(a.w, b.w));
        public static Vector4 Max(Vector4 a, Vector4 b) =>
            new Vector4(Mathf.Max(a.x, b.x), Mathf.Max(a.y, b.y), Mathf.Max(a.z, b.z), Mathf.Max(a.w, b.w));
        public static Vector4 Lerp(Vector4 a, Vector4 b, float t) => LerpUnclamped(a, b, Mathf.Clamp01(t));
        public static Vector4 LerpUnclamped(Vector4 a, Vector4 b, float t) => a + (b - a) * t;

        public static Vector4 MoveTowards(Vector4 current, Vector4 target, float maxDistanceDelta)
        {
            float distance = Distance(current, target);
            return distance == 0 || distance <= maxDistanceDelta
                ? target
                : current + (target - current) / distance * maxDistanceDelta;
        }

        public static Vector4 Normalize(Vector4 a) => a.normalized;
        public static float Magnitude(Vector4 a) => a.magnitude;

        public static implicit operator Vector4(Vector2 v) => new Vector4(v.x, v.y);
        public static implicit operator Vector4(Vector3 v) => new Vector4(v.x, v.y, v.z);
        public static implicit operator Vector2(Vector4 v) => new Vector2(v.x, v.y);
        public static implicit operator Vector3(Vector4 v) => new Vector3(v.x, v.y, v.z);
        public static Vector4 operator +(Vector4 a, Vector4 b) =>
            new Vector4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
        public static Vector4 operator -(Vector4 a, Vector4 b) =>
            new Vector4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
        public static Vector4 operator -(Vector4 a) => new Vector4(-a.x, -a.y, -a.z, -a.w);
        public static Vector4 operator *(Vector4 a, float d) => new Vector4(a.x * d, a.y * d, a.z * d, a.w * d);
        public static Vector4 operator *(float d, Vector4 a) => a * d;
        public static Vector4 operator /(Vector4 a, float d) => new Vector4(a.x / d, a.y / d, a.z / d, a.w / d);

        // As in Unity, == allows for rounding, and Equals does not.
        public static bool operator ==(Vector4 a, Vector4 b) => (a - b).sqrMagnitude < kEpsilon * kEpsilon;
        public static bool operator !=(Vector4 a, Vector4 b) => !(a == b);
        public bool Equals(Vector4 other) =>
            x.Equals(other.x) && y.Equals(other.y) && z.Equals(other.z) && w.Equals(other.w);
        public override bool Equals(object other) => other is Vector4 && Equals((Vector4)other);
        public override int GetHashCode() => (x, y, z, w).GetHashCode();
        public override string ToString() => ToString("F2");
        public string ToString(string format) => Components.Format(format, x, y, z, w);
    }
}
