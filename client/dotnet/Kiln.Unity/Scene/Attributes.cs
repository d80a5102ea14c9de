// The attributes that scripts carry. Most only lay out Unity's inspector, and so hold nothing here.
using System;
using System.Linq;

namespace UnityEngine
{
    [AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
    public sealed class RequireComponent : Attribute
    {
        public RequireComponent(Type first, Type second = null, Type third = null)
        {
            Types = new[] { first, second, third }.Where(type => type != null).ToArray();
        }

        internal Type[] Types { get; }
    }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order)
        {
            this.order = order;
        }

        public int order { get; }
    }

    [AttributeUsage(AttributeTargets.Class)]
    public sealed class CreateAssetMenuAttribute : EditorAttribute
    {
        public string fileName { get; set; }
        public string menuName { get; set; }
    }

    [AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
    public abstract class EditorAttribute : Attribute
    {
        public int order { get; set; }
    }

    public abstract class PropertyAttribute : EditorAttribute { }
    public sealed class SerializeField : EditorAttribute { }
    public sealed class SerializeReference : EditorAttribute { }
    public sealed class HideInInspector : EditorAttribute { }
    public sealed class ExecuteAlways : EditorAttribute { }
    public sealed class ExecuteInEditMode : EditorAttribute { }
    public sealed class DisallowMultipleComponent : EditorAttribute { }
    public sealed class ImageEffectAllowedInSceneView : EditorAttribute { }
    public sealed class ImageEffectOpaque : EditorAttribute { }

    public sealed class HeaderAttribute : EditorAttribute
    {
        public HeaderAttribute(string header) { }
    }

    public sealed class TooltipAttribute : EditorAttribute
    {
        public TooltipAttribute(string tooltip) { }
    }

    public sealed class SpaceAttribute : EditorAttribute
    {
        public SpaceAttribute(float height = 8) { }
    }

    public sealed class RangeAttribute : EditorAttribute
    {
        public RangeAttribute(float min, float max) { }
    }

    public sealed class MinAttribute : EditorAttribute
    {
        public MinAttribute(float min) { }
    }

    public sealed class MultilineAttribute : EditorAttribute
    {
        public MultilineAttribute(int lines = 3) { }
    }

    public sealed class TextAreaAttribute : EditorAttribute
    {
        public TextAreaAttribute(int minLines = 3, int maxLines = 3) { }
    }

    public sealed class ColorUsageAttribute : EditorAttribute
    {
        public ColorUsageAttribute(bool showAlpha, bool hdr = false) { }
    }

    public sealed class AddComponentMenu : EditorAttribute
    {
        public AddComponentMenu(string menuName, int order = 0) { }
    }

    public sealed class ContextMenu : EditorAttribute
    {
        public ContextMenu(string itemName) { }
    }
}

namespace UnityEngine.Serialization
{
    public sealed class FormerlySerializedAsAttribute : EditorAttribute
    {
        public FormerlySerializedAsAttribute(string oldName) { }
    }
}
