// Loads what Unity's editor would import, and the calls through which scripts ask for it.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Kiln.Unity;
using UnityEngine;

namespace Kiln.Unity
{
    /// <summary>Makes the assets that a scene would refer to.</summary>
    public static class Assets
    {
        /// <summary>Loads a .compute file. As in Unity, one path always gives the same object.</summary>
        public static ComputeShader LoadComputeShader(string path)
        {
            Player player = Player.Current;
            string key = Path.GetFullPath(path);
            if (!player.Shaders.TryGetValue(key, out ComputeShader shader) || !shader)
            {
                shader = player.Shaders[key] = new ComputeShader(new ShaderFile(player, path));
            }
            return shader;
        }

        /// <summary>Makes a ScriptableObject, with fields as for <see cref="Player.Add"/>.</summary>
        public static T Create<T>(object fields = null) where T : ScriptableObject
        {
            return (T)ScriptableObject.Create(typeof(T), made => Inspector.Fill(made, fields));
        }

        static readonly string[] textExtensions = { ".txt", ".bytes", ".json", ".csv", ".xml", ".yaml" };

        // Gives the first of the files that is of this type, or null if there is none. A file that
        // Unity could import but Kiln cannot is an error, since a script may take null for "absent".
        internal static UnityEngine.Object LoadFirst(string[] files, Type type)
        {
            string unreadable = null;
            foreach (string file in files)
            {
                string extension = Path.GetExtension(file).ToLowerInvariant();
                bool isText = textExtensions.Contains(extension);
                if (extension == ".compute" && type.IsAssignableFrom(typeof(ComputeShader)))
                {
                    return LoadComputeShader(file);
                }
                if (isText && type.IsAssignableFrom(typeof(TextAsset)))
                {
                    return new TextAsset(File.ReadAllBytes(file)) { name = Path.GetFileNameWithoutExtension(file) };
                }
                if (!isText && extension != ".compute" && type != typeof(ComputeShader) && type != typeof(TextAsset))
                {
                    unreadable = file;
                }
            }
            if (unreadable != null)
            {
                throw new NotSupportedException(
                    $"{unreadable}: Kiln loads only compute shaders and text assets; make this {type.Name} in code");
            }
            return null;
        }
    }
}

namespace UnityEngine
{
    public static class Resources
    {
        public static T Load<T>(string path) where T : Object => (T)Load(path, typeof(T));

        public static Object Load(string path) => Load(path, typeof(Object));

        // Looks in every folder called Resources under the assets' folder or, without one, the current.
        public static Object Load(string path, Type systemTypeInstance)
        {
            string root = Directory.Exists(Player.Current.AssetsFolder) ? Player.Current.AssetsFolder : ".";
            string[] files = Directory.EnumerateDirectories(root, "Resources", SearchOption.AllDirectories)
                .SelectMany(folder => FilesCalled(path, folder))
                .OrderBy(file => file, StringComparer.Ordinal)
                .ToArray();
            return Assets.LoadFirst(files, systemTypeInstance);
        }

        // A resource's path has no extension, and any letter case.
        static IEnumerable<string> FilesCalled(string path, string folder)
        {
            string wanted = Path.Combine(folder, path);
            return Directory.EnumerateFiles(folder, "*", SearchOption.AllDirectories)
                .Where(file => wanted.Equals(Path.ChangeExtension(file, null), StringComparison.OrdinalIgnoreCase));
        }
    }

    public class TextAsset : Object
    {
        internal TextAsset(byte[] contents)
        {
            bytes = contents;
        }

        public byte[] bytes { get; }
        public string text => new StreamReader(new MemoryStream(bytes)).ReadToEnd();

        public override string ToString() => text;
    }
}

namespace UnityEditor
{
    public static class AssetDatabase
    {
        // The path starts at the project's folder, as in "Assets/Wave.compute".
        public static T LoadAssetAtPath<T>(string assetPath) where T : UnityEngine.Object
        {
            string file = Path.GetFullPath(Path.Combine(Player.Current.AssetsFolder, "..", assetPath));
            return File.Exists(file) ? (T)Assets.LoadFirst(new[] { file }, typeof(T)) : null;
        }
    }
}
