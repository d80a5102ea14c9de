// Rotations. Angles are in degrees, and Euler angles turn about z, then x, then y.
using System;
using Kiln.Unity;

namespace UnityEngine
{
    [Serializable]
    public struct Quaternion : IEquatable<Quaternion>
    {
        public const float kEpsilon = 1e-6f;

        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w)
        {
            this.x = x;
            this.y = y;
            this.z = z;
            this.w = w;
        }

        Quaternion(Vector3 axis, float w) : this(axis.x, axis.y, axis.z, w)
        {
        }

        public static Quaternion identity => new Quaternion(0, 0, 0, 1);

        Vector3 Axis => new Vector3(x, y, z);
        Vector4 Numbers => new Vector4(x, y, z, w);

        public Quaternion normalized => Unit(Numbers);

        public float this[int index]
        {
            get { return Numbers[index]; }
            set { Components.At<Quaternion, float>(ref this, index) = value; }
        }

        public Vector3 eulerAngles
        {
            get
            {
                Matrix4x4 m = Matrix4x4.Rotate(normalized);
                float cosine = new Vector2(m.m10, m.m11).magnitude;
                bool isLocked = cosine < 1e-4f; // looking straight up or down, where y and z are one axis
                float aboutY = isLocked ? Mathf.Atan2(-m.m20, m.m00) : Mathf.Atan2(m.m02, m.m22);
                float aboutZ = isLocked ? 0 : Mathf.Atan2(m.m10, m.m11);
                return new Vector3(Degrees(Mathf.Atan2(-m.m12, cosine)), Degrees(aboutY), Degrees(aboutZ));
            }
            set { this = Euler(value); }
        }

        // From 0 up to 360. Rounding must not turn no angle into a whole turn.
        static float Degrees(float radians) =>
            radians < -kEpsilon ? radians * Mathf.Rad2Deg + 360 : Mathf.Max(radians, 0) * Mathf.Rad2Deg;

        static Quaternion Unit(Vector4 numbers)
        {
            Vector4 unit = numbers / numbers.magnitude;
            return numbers.magnitude > 0 ? new Quaternion(unit, unit.w) : identity;
        }

        public void Normalize() => this = normalized;

        public void ToAngleAxis(out float angle, out Vector3 axis)
        {
            angle = 2 * Mathf.Atan2(Axis.magnitude, w) * Mathf.Rad2Deg;
            axis = Axis.magnitude > 0 ? Axis / Axis.magnitude : Vector3.right;
        }

        public static Quaternion AngleAxis(float angle, Vector3 axis)
        {
            float half = angle * Mathf.Deg2Rad / 2;
            return axis.magnitude > 0
                ? new Quaternion(axis / axis.magnitude * Mathf.Sin(half), Mathf.Cos(half))
                : identity;
        }

        public static Quaternion Euler(float x, float y, float z) =>
            AngleAxis(y, Vector3.up) * AngleAxis(x, Vector3.right) * AngleAxis(z, Vector3.forward);
        public static Quaternion Euler(Vector3 euler) => Euler(euler.x, euler.y, euler.z);
        public static Quaternion Inverse(Quaternion rotation) => new Quaternion(-rotation.Axis, rotation.w);
        public static Quaternion Normalize(Quaternion q) => q.normalized;
        public static float Dot(Quaternion a, Quaternion b) => Vector4.Dot(a.Numbers, b.Numbers);

        public static float Angle(Quaternion a, Quaternion b)
        {
            (Inverse(a) * b).ToAngleAxis(out float angle, out Vector3 _);
            return Mathf.Min(angle, 360 - angle);
        }

        public static Quaternion FromToRotation(Vector3 fromDirection, Vector3 toDirection)
        {
            Vector3 from = fromDirection.normalized, axis = Vector3.Cross(from, toDirection.normalized);
            if (axis == Vector3.zero)
            { // parallel, so any axis across them will do
                axis = Vector3.ProjectOnPlane(Mathf.Abs(from.x) < 0.9f ? Vector3.right : Vector3.up, from);
            }
            return AngleAxis(Vector3.Angle(fromDirection, toDirection), axis);
        }

        public static Quaternion LookRotation(Vector3 forward) => LookRotation(forward, Vector3.up);

        public static Quaternion LookRotation(Vector3 forward, Vector3 upwards)
        {
            Quaternion aim = FromToRotation(Vector3.forward, forward);
            Vector3 up = Vector3.ProjectOnPlane(upwards.normalized, forward).normalized;
            return AngleAxis(Vector3.SignedAngle(aim * Vector3.up, up, forward), forward) * aim;
        }

        public static Quaternion Lerp(Quaternion a, Quaternion b, float t) => LerpUnclamped(a, b, Mathf.Clamp01(t));
        public static Quaternion LerpUnclamped(Quaternion a, Quaternion b, float t) =>
            Unit(Vector4.LerpUnclamped(a.Numbers, b.Numbers * Mathf.Sign(Dot(a, b)), t));
        public static Quaternion Slerp(Quaternion a, Quaternion b, float t) => SlerpUnclamped(a, b, Mathf.Clamp01(t));

        public static Quaternion SlerpUnclamped(Quaternion a, Quaternion b, float t)
        {
            (Inverse(a) * b).ToAngleAxis(out float angle, out Vector3 axis);
            return a * AngleAxis(Mathf.DeltaAngle(0, angle) * t, axis);
        }

        public static Quaternion RotateTowards(Quaternion from, Quaternion to, float maxDegreesDelta)
        {
            float angle = Angle(from, to);
            return angle == 0 ? to : SlerpUnclamped(from, to, Mathf.Min(1, maxDegreesDelta / angle));
        }

        public static Quaternion operator *(Quaternion a, Quaternion b) =>
            new Quaternion(
                a.w * b.Axis + b.w * a.Axis + Vector3.Cross(a.Axis, b.Axis), a.w * b.w - Vector3.Dot(a.Axis, b.Axis));
        public static Vector3 operator *(Quaternion rotation, Vector3 point) =>
            point + 2 * Vector3.Cross(rotation.Axis, Vector3.Cross(rotation.Axis, point) + rotation.w * point);
        public static bool operator ==(Quaternion a, Quaternion b) => Dot(a, b) > 1 - kEpsilon;
        public static bool operator !=(Quaternion a, Quaternion b) => !(a == b);
        public bool Equals(Quaternion other) => Numbers.Equals(other.Numbers);
        public override bool Equals(object other) => other is Quaternion && Equals((Quaternion)other);
        public override int GetHashCode() => Numbers.GetHashCode();
        public override string ToString() => ToString("F5");
        public string ToString(string format) => Numbers.ToString(format);
    }
}
