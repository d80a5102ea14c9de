// A game object's position, rotation and scale, and its place in the hierarchy.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public enum Space
    {
        World, Self,
    }

    public class Transform : Component, IEnumerable
    {
        internal readonly List<Transform> Children = new List<Transform>();
        Transform above;

        internal Transform()
        {
        }

        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; } = Quaternion.identity;
        public Vector3 localScale { get; set; } = Vector3.one;

        Matrix4x4 ParentMatrix => above?.localToWorldMatrix ?? Matrix4x4.identity;
        Quaternion ParentRotation => above?.rotation ?? Quaternion.identity;

        public Matrix4x4 localToWorldMatrix => ParentMatrix * Matrix4x4.TRS(localPosition, localRotation, localScale);
        public Matrix4x4 worldToLocalMatrix => localToWorldMatrix.inverse;
        public Transform root => above?.root ?? this;
        public int childCount => Children.Count;

        public Vector3 lossyScale
        {
            get
            {
                Matrix4x4 stretch = Matrix4x4.Rotate(Quaternion.Inverse(rotation)) * localToWorldMatrix;
                return new Vector3(stretch.m00, stretch.m11, stretch.m22);
            }
        }

        public Transform parent
        {
            get { return above; }
            set { SetParent(value); }
        }

        public Vector3 position
        {
            get { return ParentMatrix.MultiplyPoint3x4(localPosition); }
            set { localPosition = ParentMatrix.inverse.MultiplyPoint3x4(value); }
        }

        public Quaternion rotation
        {
            get { return ParentRotation * localRotation; }
            set { localRotation = (Quaternion.Inverse(ParentRotation) * value).normalized; }
        }

        public Vector3 eulerAngles
        {
            get { return rotation.eulerAngles; }
            set { rotation = Quaternion.Euler(value); }
        }

        public Vector3 localEulerAngles
        {
            get { return localRotation.eulerAngles; }
            set { localRotation = Quaternion.Euler(value); }
        }

        public Vector3 right
        {
            get { return rotation * Vector3.right; }
            set { rotation = Quaternion.FromToRotation(Vector3.right, value); }
        }

        public Vector3 up
        {
            get { return rotation * Vector3.up; }
            set { rotation = Quaternion.FromToRotation(Vector3.up, value); }
        }

        public Vector3 forward
        {
            get { return rotation * Vector3.forward; }
            set { rotation = Quaternion.LookRotation(value); }
        }

        public void SetParent(Transform parent, bool worldPositionStays = true)
        {
            if (parent && parent.IsChildOf(this))
            {
                throw new ArgumentException($"{name} cannot be put under itself or one of its children");
            }
            Vector3 oldPosition = position, oldScale = lossyScale;
            Quaternion oldRotation = rotation;
            above?.Children.Remove(this);
            above = parent ? parent : null;
            above?.Children.Add(this);
            if (worldPositionStays)
            {
                SetPositionAndRotation(oldPosition, oldRotation);
                localScale = Vector3.one;
                Vector3 inherited = lossyScale;
                localScale = new Vector3(oldScale.x / inherited.x, oldScale.y / inherited.y, oldScale.z / inherited.z);
            }
            gameObject.Refresh();
        }

        public bool IsChildOf(Transform parent) => this == parent || (above && above.IsChildOf(parent));
        public Transform GetChild(int index) => Children[index];
        public Transform Find(string n) =>
            n.Split('/').Aggregate(this, (found, step) => found?.Children.Find(child => child.name == step));
        public IEnumerator GetEnumerator() => Children.ToArray().GetEnumerator();

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation)
        {
            this.position = position;
            this.rotation = rotation;
        }

        public void Translate(Vector3 translation, Space relativeTo = Space.Self) =>
            position += relativeTo == Space.Self ? TransformDirection(translation) : translation;
        public void Translate(float x, float y, float z, Space relativeTo = Space.Self) =>
            Translate(new Vector3(x, y, z), relativeTo);
        public void Rotate(Vector3 eulers, Space relativeTo = Space.Self) => Turn(Quaternion.Euler(eulers), relativeTo);
        public void Rotate(float xAngle, float yAngle, float zAngle, Space relativeTo = Space.Self) =>
            Turn(Quaternion.Euler(xAngle, yAngle, zAngle), relativeTo);
        public void Rotate(Vector3 axis, float angle, Space relativeTo = Space.Self) =>
            Turn(Quaternion.AngleAxis(angle, axis), relativeTo);
        public void LookAt(Transform target) => LookAt(target.position);
        public void LookAt(Vector3 worldPosition) => LookAt(worldPosition, Vector3.up);
        public void LookAt(Vector3 worldPosition, Vector3 worldUp) =>
            rotation = Quaternion.LookRotation(worldPosition - position, worldUp);

        public void RotateAround(Vector3 point, Vector3 axis, float angle)
        {
            Quaternion turn = Quaternion.AngleAxis(angle, axis);
            SetPositionAndRotation(point + turn * (position - point), turn * rotation);
        }

        void Turn(Quaternion turn, Space space) => rotation = space == Space.Self ? rotation * turn : turn * rotation;

        public Vector3 TransformPoint(Vector3 position) => localToWorldMatrix.MultiplyPoint3x4(position);
        public Vector3 TransformVector(Vector3 vector) => localToWorldMatrix.MultiplyVector(vector);
        public Vector3 TransformDirection(Vector3 direction) => rotation * direction;
        public Vector3 InverseTransformPoint(Vector3 position) => worldToLocalMatrix.MultiplyPoint3x4(position);
        public Vector3 InverseTransformVector(Vector3 vector) => worldToLocalMatrix.MultiplyVector(vector);
        public Vector3 InverseTransformDirection(Vector3 direction) => Quaternion.Inverse(rotation) * direction;

        internal override void Free()
        {
            foreach (Transform child in this)
            {
                DestroyImmediate(child.gameObject);
            }
            above?.Children.Remove(this);
            base.Free();
        }
    }
}
