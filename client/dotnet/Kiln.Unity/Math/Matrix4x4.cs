// Unity's matrix: stored by columns, and applied to column vectors. mRC is row R, column C.
using System;
using System.Linq;
using Kiln.Unity;

namespace UnityEngine
{
    [Serializable]
    public struct Matrix4x4 : IEquatable<Matrix4x4>
    {
        public float m00, m10, m20, m30;
        public float m01, m11, m21, m31;
        public float m02, m12, m22, m32;
        public float m03, m13, m23, m33;

        public Matrix4x4(Vector4 column0, Vector4 column1, Vector4 column2, Vector4 column3) : this()
        {
            SetColumn(0, column0);
            SetColumn(1, column1);
            SetColumn(2, column2);
            SetColumn(3, column3);
        }

        public static Matrix4x4 zero => default(Matrix4x4);
        public static Matrix4x4 identity => Scale(Vector3.one);

        public float this[int index]
        {
            get { return Components.At<Matrix4x4, float>(ref this, index); }
            set { Components.At<Matrix4x4, float>(ref this, index) = value; }
        }

        public float this[int row, int column]
        {
            get { return this[row + 4 * column]; }
            set { this[row + 4 * column] = value; }
        }

        public bool isIdentity => this == identity;
        public Matrix4x4 transpose => new Matrix4x4(GetRow(0), GetRow(1), GetRow(2), GetRow(3));
        public Quaternion rotation => Quaternion.LookRotation(GetColumn(2), GetColumn(1));
        public float determinant => (float)PreciseDeterminant;

        public Vector3 lossyScale =>
            new Vector3(((Vector3)GetColumn(0)).magnitude * Mathf.Sign(determinant), ((Vector3)GetColumn(1)).magnitude,
                ((Vector3)GetColumn(2)).magnitude);

        // Zero if there is none.
        public Matrix4x4 inverse
        {
            get
            {
                Matrix4x4 result = zero;
                double divisor = PreciseDeterminant;
                for (int i = 0; i < 16 && divisor != 0; i++)
                {
                    result[i / 4, i % 4] = (float)(Cofactor(i % 4, i / 4) / divisor);
                }
                return result;
            }
        }

        double PreciseDeterminant => m00 * Cofactor(0, 0) + m01 * Cofactor(0, 1) + m02 * Cofactor(0, 2) +
            m03 * Cofactor(0, 3);

        // Taking the other rows and columns in cyclic order leaves the minor's determinant unchanged.
        double Cofactor(int row, int column)
        {
            int top = (row + 1) % 4, middle = (row + 2) % 4, bottom = (row + 3) % 4;
            double minor = 0;
            for (int i = 0; i < 3; i++)
            {
                int a = (column + 1 + i) % 4, b = (column + 1 + (i + 1) % 3) % 4, c = (column + 1 + (i + 2) % 3) % 4;
                minor += this[top,
                    a] * ((double)this[middle, b] * this[bottom, c] - (double)this[middle, c] * this[bottom, b]);
            }
            return (row + column) % 2 == 0 ? minor : -minor;
        }

        public Vector4 GetColumn(int index) => Components.At<Matrix4x4, Vector4>(ref this, index);
        public Vector4 GetRow(int index) => new Vector4(this[index, 0], this[index, 1], this[index, 2], this[index, 3]);
        public Vector3 GetPosition() => GetColumn(3);
        public void SetColumn(int index, Vector4 column) => Components.At<Matrix4x4, Vector4>(ref this, index) = column;
        public void SetTRS(Vector3 pos, Quaternion q, Vector3 s) => this = TRS(pos, q, s);

        public void SetRow(int index, Vector4 row)
        {
            for (int column = 0; column < 4; column++)
            {
                this[index, column] = row[column];
            }
        }

        public Vector3 MultiplyVector(Vector3 vector) => this * (Vector4)vector;
        public Vector3 MultiplyPoint3x4(Vector3 point) => MultiplyVector(point) + GetPosition();

        public Vector3 MultiplyPoint(Vector3 point)
        {
            Vector4 moved = this * new Vector4(point.x, point.y, point.z, 1);
            return moved / moved.w;
        }

        public static float Determinant(Matrix4x4 m) => m.determinant;
        public static Matrix4x4 Inverse(Matrix4x4 m) => m.inverse;
        public static Matrix4x4 Transpose(Matrix4x4 m) => m.transpose;
        public static Matrix4x4 Scale(Vector3 vector) =>
            new Matrix4x4 { m00 = vector.x, m11 = vector.y, m22 = vector.z, m33 = 1 };
        public static Matrix4x4 Translate(Vector3 vector) => TRS(vector, Quaternion.identity, Vector3.one);
        public static Matrix4x4 Rotate(Quaternion q) => TRS(Vector3.zero, q, Vector3.one);
        public static Matrix4x4 LookAt(Vector3 from, Vector3 to, Vector3 up) =>
            TRS(from, Quaternion.LookRotation(to - from, up), Vector3.one);

        public static Matrix4x4 TRS(Vector3 pos, Quaternion q, Vector3 s)
        {
            return new Matrix4x4(q * Vector3.right * s.x, q * Vector3.up * s.y, q * Vector3.forward * s.z,
                new Vector4(pos.x, pos.y, pos.z, 1));
        }

        // The projections follow OpenGL: the camera looks along -z, and depth runs from -1 to 1.
        public static Matrix4x4 Ortho(float left, float right, float bottom, float top, float zNear, float zFar)
        {
            var scale = new Vector3(2 / (right - left), 2 / (top - bottom), -2 / (zFar - zNear));
            return Scale(scale) * Translate(new Vector3(-(left + right), -(bottom + top), zNear + zFar) / 2);
        }

        public static Matrix4x4 Perspective(float fov, float aspect, float zNear, float zFar)
        {
            float focus = 1 / Mathf.Tan(fov * Mathf.Deg2Rad / 2), depth = zNear - zFar;
            return new Matrix4x4
            {
                m00 = focus / aspect,
                m11 = focus,
                m22 = (zFar + zNear) / depth,
                m23 = 2 * zFar * zNear / depth,
                m32 = -1
            };
        }

        public static Vector4 operator *(Matrix4x4 m, Vector4 v) =>
            m.GetColumn(0) * v.x + m.GetColumn(1) * v.y + m.GetColumn(2) * v.z + m.GetColumn(3) * v.w;
        public static Matrix4x4 operator *(Matrix4x4 a, Matrix4x4 b) =>
            new Matrix4x4(a * b.GetColumn(0), a * b.GetColumn(1), a * b.GetColumn(2), a * b.GetColumn(3));
        public static bool operator ==(Matrix4x4 a, Matrix4x4 b) =>
            Enumerable.Range(0, 4).All(i => a.GetColumn(i) == b.GetColumn(i));
        public static bool operator !=(Matrix4x4 a, Matrix4x4 b) => !(a == b);

        Vector4[] Rows => new[] { GetRow(0), GetRow(1), GetRow(2), GetRow(3) };

        public bool Equals(Matrix4x4 other) => Rows.SequenceEqual(other.Rows);
        public override bool Equals(object other) => other is Matrix4x4 && Equals((Matrix4x4)other);
        public override int GetHashCode() => (GetColumn(0), GetColumn(1), GetColumn(2), GetColumn(3)).GetHashCode();
        public override string ToString() =>
            string.Concat(Rows.Select(row => row.ToString("F5").Trim('(', ')').Replace(", ", "\t") + "\n"));
    }
}
