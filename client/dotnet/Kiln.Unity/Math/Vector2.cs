// Unity's vector of two floats.
using System;
using Kiln.Unity;

namespace UnityEngine
{
    [Serializable]
    public struct Vector2 : IEquatable<Vector2>
    {
        public const float kEpsilon = 1e-5f;

        public float x, y;

        public Vector2(float x, float y)
        {
            this.x = x;
            this.y = y;
        }

        public static Vector2 right => new Vector2(1, 0);
        public static Vector2 left => new Vector2(-1, 0);
        public static Vector2 up => new Vector2(0, 1);
        public static Vector2 down => new Vector2(0, -1);
        public static Vector2 zero => new Vector2(0, 0);
        public static Vector2 one => new Vector2(1, 1);
        public static Vector2 positiveInfinity => one * float.PositiveInfinity;
        public static Vector2 negativeInfinity => one * float.NegativeInfinity;

        public float sqrMagnitude => Dot(this, this);
        public float magnitude => Mathf.Sqrt(sqrMagnitude);
        public Vector2 normalized => magnitude > kEpsilon ? this / magnitude : zero;

        public float this[int index]
        {
            get { return Components.At<Vector2, float>(ref this, index); }
            set { Components.At<Vector2, float>(ref this, index) = value; }
        }

        public void Set(float newX, float newY) => this = new Vector2(newX, newY);
        public void Normalize() => this = normalized;
        public void Scale(Vector2 scale) => this = Scale(this, scale);

        public static float Dot(Vector2 a, Vector2 b) => a.x * b.x + a.y * b.y;
        public static float Distance(Vector2 a, Vector2 b) => (a - b).magnitude;
        public static float SqrMagnitude(Vector2 a) => a.sqrMagnitude;
        public static Vector2 Scale(Vector2 a, Vector2 b) => new Vector2(a.x * b.x, a.y * b.y);
        public static Vector2 Min(Vector2 a, Vector2 b) => new Vector2(Mathf.Min(a.x, b.x), Mathf.Min(a.y, b.y));
        public static Vector2 Max(Vector2 a, Vector2 b) => new Vector2(Mathf.Max(a.x, b.x), Mathf.Max(a.y, b.y));
        public static Vector2 Lerp(Vector2 a, Vector2 b, float t) => LerpUnclamped(a, b, Mathf.Clamp01(t));
        public static Vector2 LerpUnclamped(Vector2 a, Vector2 b, float t) => a + (b - a) * t;

        public static Vector2 MoveTowards(Vector2 current, Vector2 target, float maxDistanceDelta)
        {
            float distance = Distance(current, target);
            return distance == 0 || distance <= maxDistanceDelta
                ? target
                : current + (target - current) / distance * maxDistanceDelta;
        }

        public static Vector2 ClampMagnitude(Vector2 vector, float maxLength) =>
            vector.magnitude > maxLength ? vector.normalized * maxLength : vector;
        public static Vector2 Reflect(Vector2 inDirection, Vector2 inNormal) =>
            inDirection - 2 * Dot(inDirection, inNormal) * inNormal;
        public static Vector2 Perpendicular(Vector2 inDirection) => new Vector2(-inDirection.y, inDirection.x);
        public static float Angle(Vector2 from, Vector2 to) => Vector3.Angle(from, to);
        public static float SignedAngle(Vector2 from, Vector2 to) => Vector3.SignedAngle(from, to, Vector3.forward);

        public static implicit operator Vector2(Vector3 v) => new Vector2(v.x, v.y);
        public static implicit operator Vector3(Vector2 v) => new Vector3(v.x, v.y);
        public static Vector2 operator *(Vector2 a, Vector2 b) => Scale(a, b);
        public static Vector2 operator /(Vector2 a, Vector2 b) => new Vector2(a.x / b.x, a.y / b.y);
        public static Vector2 operator +(Vector2 a, Vector2 b) => new Vector2(a.x + b.x, a.y + b.y);
        public static Vector2 operator -(Vector2 a, Vector2 b) => new Vector2(a.x - b.x, a.y - b.y);
        public static Vector2 operator -(Vector2 a) => new Vector2(-a.x, -a.y);
        public static Vector2 operator *(Vector2 a, float d) => new Vector2(a.x * d, a.y * d);
        public static Vector2 operator *(float d, Vector2 a) => a * d;
        public static Vector2 operator /(Vector2 a, float d) => new Vector2(a.x / d, a.y / d);

        // As in Unity, == allows for rounding, and Equals does not.
        public static bool operator ==(Vector2 a, Vector2 b) => (a - b).sqrMagnitude < kEpsilon * kEpsilon;
        public static bool operator !=(Vector2 a, Vector2 b) => !(a == b);
        public bool Equals(Vector2 other) => x.Equals(other.x) && y.Equals(other.y);
        public override bool Equals(object other) => other is Vector2 && Equals((Vector2)other);
        public override int GetHashCode() => (x, y).GetHashCode();
        public override string ToString() => ToString("F2");
        public string ToString(string format) => Components.Format(format, x, y);
    }
}
