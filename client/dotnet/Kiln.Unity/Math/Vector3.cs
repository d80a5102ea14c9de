// Unity's vector of three floats.
using System;
using Kiln.Unity;

namespace UnityEngine
{
    [Serializable]
    public struct Vector3 : IEquatable<Vector3>
    {
        public const float kEpsilon = 1e-5f;

        public float x, y, z;

        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }

        public Vector3(float x, float y) : this(x, y, 0)
        {
        }

        public static Vector3 right => new Vector3(1, 0, 0);
        public static Vector3 left => new Vector3(-1, 0, 0);
        public static Vector3 up => new Vector3(0, 1, 0);
        public static Vector3 down => new Vector3(0, -1, 0);
        public static Vector3 forward => new Vector3(0, 0, 1);
        public static Vector3 back => new Vector3(0, 0, -1);
        public static Vector3 zero => new Vector3(0, 0, 0);
        public static Vector3 one => new Vector3(1, 1, 1);
        public static Vector3 positiveInfinity => one * float.PositiveInfinity;
        public static Vector3 negativeInfinity => one * float.NegativeInfinity;

        public float sqrMagnitude => Dot(this, this);
        public float magnitude => Mathf.Sqrt(sqrMagnitude);
        public Vector3 normalized => magnitude > kEpsilon ? this / magnitude : zero;

        public float this[int index]
        {
            get { return Components.At<Vector3, float>(ref this, index); }
            set { Components.At<Vector3, float>(ref this, index) = value; }
        }

        public void Set(float newX, float newY, float newZ) => this = new Vector3(newX, newY, newZ);
        public void Normalize() => this = normalized;
        public void Scale(Vector3 scale) => this = Scale(this, scale);

        public static float Dot(Vector3 a, Vector3 b) => a.x * b.x + a.y * b.y + a.z * b.z;
        public static float Distance(Vector3 a, Vector3 b) => (a - b).magnitude;
        public static float SqrMagnitude(Vector3 a) => a.sqrMagnitude;
        public static Vector3 Scale(Vector3 a, Vector3 b) => new Vector3(a.x * b.x, a.y * b.y, a.z * b.z);
        public static Vector3 Min(Vector3 a, Vector3 b) =>
            new Vector3(Mathf.Min(a.x, b.x), Mathf.Min(a.y, b.y), Mathf.Min(a.z, b.z));
        public static Vector3 Max(Vector3 a, Vector3 b) =>
            new Vector3(Mathf.Max(a.x, b.x), Mathf.Max(a.y, b.y), Mathf.Max(a.z, b.z));
        public static Vector3 Lerp(Vector3 a, Vector3 b, float t) => LerpUnclamped(a, b, Mathf.Clamp01(t));
        public static Vector3 LerpUnclamped(Vector3 a, Vector3 b, float t) => a + (b - a) * t;

        public static Vector3 MoveTowards(Vector3 current, Vector3 target, float maxDistanceDelta)
        {
            float distance = Distance(current, target);
            return distance == 0 || distance <= maxDistanceDelta
                ? target
                : current + (target - current) / distance * maxDistanceDelta;
        }

        public static Vector3 ClampMagnitude(Vector3 vector, float maxLength) =>
            vector.magnitude > maxLength ? vector.normalized * maxLength : vector;
        public static Vector3 Reflect(Vector3 inDirection, Vector3 inNormal) =>
            inDirection - 2 * Dot(inDirection, inNormal) * inNormal;
        public static Vector3 Normalize(Vector3 value) => value.normalized;
        public static float Magnitude(Vector3 vector) => vector.magnitude;
        public static Vector3 Cross(Vector3 a, Vector3 b) =>
            new Vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
        public static Vector3 Project(Vector3 vector, Vector3 onNormal) =>
            onNormal.sqrMagnitude > 0 ? onNormal * Dot(vector, onNormal) / onNormal.sqrMagnitude : zero;
        public static Vector3 ProjectOnPlane(Vector3 vector, Vector3 planeNormal) =>
            vector - Project(vector, planeNormal);
        public static float Angle(Vector3 from, Vector3 to) =>
            Mathf.Atan2(Cross(from, to).magnitude, Dot(from, to)) * Mathf.Rad2Deg;
        public static float SignedAngle(Vector3 from, Vector3 to, Vector3 axis) =>
            Angle(from, to) * Mathf.Sign(Dot(axis, Cross(from, to)));

        public static Vector3 Slerp(Vector3 a, Vector3 b, float t)
        {
            Quaternion turn = Quaternion.Slerp(Quaternion.identity, Quaternion.FromToRotation(a, b), t);
            return a == zero || b == zero
                ? Lerp(a, b, t)
                : turn * a.normalized * Mathf.Lerp(a.magnitude, b.magnitude, t);
        }

        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
        public static Vector3 operator -(Vector3 a, Vector3 b) => new Vector3(a.x - b.x, a.y - b.y, a.z - b.z);
        public static Vector3 operator -(Vector3 a) => new Vector3(-a.x, -a.y, -a.z);
        public static Vector3 operator *(Vector3 a, float d) => new Vector3(a.x * d, a.y * d, a.z * d);
        public static Vector3 operator *(float d, Vector3 a) => a * d;
        public static Vector3 operator /(Vector3 a, float d) => new Vector3(a.x / d, a.y / d, a.z / d);

        // As in Unity, == allows for rounding, and Equals does not.
        public static bool operator ==(Vector3 a, Vector3 b) => (a - b).sqrMagnitude < kEpsilon * kEpsilon;
        public static bool operator !=(Vector3 a, Vector3 b) => !(a == b);
        public bool Equals(Vector3 other) => x.Equals(other.x) && y.Equals(other.y) && z.Equals(other.z);
        public override bool Equals(object other) => other is Vector3 && Equals((Vector3)other);
        public override int GetHashCode() => (x, y, z).GetHashCode();
        public override string ToString() => ToString("F2");
        public string ToString(string format) => Components.Format(format, x, y, z);
    }
}
