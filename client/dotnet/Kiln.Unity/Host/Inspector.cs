// Sets an object's fields from an anonymous object, as Unity does from a saved scene.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using UnityEngine;

namespace Kiln.Unity
{
    static class Inspector
    {
        const BindingFlags Declared =
            BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        // Unity's own limit, which ends a class that contains itself.
        const int DeepestNesting = 10;

        public static void Fill(object target, object values)
        {
            FillEmpty(target, 0);
            foreach (PropertyInfo given in values?.GetType().GetProperties() ?? new PropertyInfo[0])
            {
                FieldInfo field = Fields(target.GetType())
                    .FirstOrDefault(each => each.Name == given.Name || each.Name == $"<{given.Name}>k__BackingField");
                if (field == null)
                {
                    string known = string.Join(
                        ", ", Fields(target.GetType()).Where(IsSerialized).Select(each => each.Name));
                    throw new ArgumentException(
                        $"{target.GetType().Name} has no field '{given.Name}'; it has: {known}");
                }
                field.SetValue(target, Convert(given.GetValue(values), field.FieldType, field));
            }
        }

        // Gives a copy the values of the fields that Unity would save.
        public static void Copy(object from, object to)
        {
            foreach (FieldInfo field in Fields(from.GetType()).Where(IsSerialized))
            {
                object value = field.GetValue(from);
                field.SetValue(
                    to, value is IList ? Convert(((IList)value).Cast<object>(), field.FieldType, field) : value);
            }
        }

        static IEnumerable<FieldInfo> Fields(Type type)
        {
            for (; type != null && type.Assembly != typeof(Inspector).Assembly; type = type.BaseType)
            {
                foreach (FieldInfo field in type.GetFields(Declared))
                {
                    yield return field;
                }
            }
        }

        static bool IsSerialized(FieldInfo field)
        {
            return (field.IsPublic || field.IsDefined(typeof(SerializeField))) && !field.IsInitOnly &&
                !field.IsDefined(typeof(NonSerializedAttribute));
        }

        static bool IsList(Type type) => type.IsGenericType && type.GetGenericTypeDefinition() == typeof(List<>);

        // Unity cannot save a null string, array, list or [Serializable] class, so scripts never see one.
        static void FillEmpty(object target, int depth)
        {
            foreach (FieldInfo field in Fields(target.GetType())
                .Where(each => IsSerialized(each) && each.GetValue(target) == null))
            {
                Type type = field.FieldType;
                if (type == typeof(string))
                {
                    field.SetValue(target, "");
                }
                else if ((type.IsArray && type.GetArrayRank() == 1) || IsList(type))
                {
                    field.SetValue(target, Activator.CreateInstance(type, 0));
                }
                else if (IsSerializableClass(type) && depth < DeepestNesting)
                {
                    field.SetValue(target, Activator.CreateInstance(type, true));
                    FillEmpty(field.GetValue(target), depth + 1);
                }
            }
        }

        static bool IsSerializableClass(Type type)
        {
            return type.IsClass && !type.IsAbstract && type.IsDefined(typeof(SerializableAttribute)) &&
                   type.Namespace?.StartsWith("System", StringComparison.Ordinal) != true &&
                   !typeof(UnityEngine.Object).IsAssignableFrom(type) &&
                       type.GetConstructor(Declared, null, Type.EmptyTypes, null) != null;
        }

        static object Convert(object value, Type type, FieldInfo field)
        {
            if (value == null ? !type.IsValueType : type.IsInstanceOfType(value))
            {
                return value;
            }
            if (value != null && value.GetType().IsDefined(typeof(CompilerGeneratedAttribute)) &&
                !(value is IEnumerable))
            {
                object nested = typeof(ScriptableObject).IsAssignableFrom(type)
                    ? ScriptableObject.Create(type, made => Fill(made, value))
                    : Activator.CreateInstance(type, true);
                if (!(nested is ScriptableObject))
                {
                    Fill(nested, value);
                }
                return nested;
            }
            if (value is IEnumerable && (type.IsArray || IsList(type)))
            {
                Type element = type.GetElementType() ?? type.GetGenericArguments()[0];
                object[] items = ((IEnumerable)value).Cast<object>().Select(item => Convert(item, element, field))
                    .ToArray();
                Array array = Array.CreateInstance(element, items.Length);
                items.CopyTo(array, 0);
                return type.IsArray ? array : Activator.CreateInstance(type, new object[] { array });
            }
            bool isFraction = value is float || value is double;
            bool takesFraction = type == typeof(float) || type == typeof(double);
            if (value != null && value.GetType().IsPrimitive && (takesFraction || !isFraction) &&
                (type.IsPrimitive || type.IsEnum))
            {
                return type.IsEnum ? Enum.ToObject(type, value) : System.Convert.ChangeType(value, type);
            }
            throw new ArgumentException(
                $"{field.DeclaringType.Name}.{field.Name} takes {type.Name}, not {value?.GetType().Name ?? "null"}");
        }
    }
}
