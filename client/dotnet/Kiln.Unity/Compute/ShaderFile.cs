// A .compute file: its kernels, its keywords, and the variants that have been compiled.
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using UnityEngine;

namespace Kiln.Unity
{
    sealed class ShaderFile
    {
        // The first branch passes over comments.
        static readonly Regex keywordPragma = new Regex(
            @"/\*[\s\S]*?\*/|//.*|" +
            @"#[ \t]*pragma[ \t]+(?:multi_compile|shader_feature)(?<local>_local)?(?:[ \t]+(?<keyword>\w+))+");

        // Of the keywords in one pragma, at most one is on. Global keywords do not reach a local set.
        sealed class KeywordChoice
        {
            public string[] Keywords;
            public bool IsLocal;

            public string Pick(ISet<string> local, ISet<string> global) =>
                Keywords.FirstOrDefault(word => local.Contains(word) || (!IsLocal && global.Contains(word)));
        }

        readonly KernelSource source;
        readonly List<KeywordChoice> choices = new List<KeywordChoice>();
        readonly Dictionary<string, Kernel> variants = new Dictionary<string, Kernel>();
        readonly HashSet<string> warnings = new HashSet<string>();

        public ShaderFile(Player player, string path)
        {
            Player = player;
            source = new KernelSource
            {
                Path = Path.GetFullPath(path),
                IncludePaths = player.IncludePaths.Select(Path.GetFullPath).ToArray()
            };
            Name = Path.GetFileNameWithoutExtension(path);
            Kernels = player.Device.Connection.ListKernels(source).ToList();
            foreach (string file in player.Device.Connection.ListFiles(source))
            {
                choices.AddRange(from Match pragma in keywordPragma.Matches(File.ReadAllText(file))
                                 where pragma.Groups["keyword"].Success
                                 select ReadChoice(pragma));
            }
        }

        public Player Player { get; }
        public string Name { get; }
        public List<string> Kernels { get; }
        public IEnumerable<string> Keywords => choices.SelectMany(choice => choice.Keywords).Distinct();

        static KeywordChoice ReadChoice(Match pragma)
        {
            IEnumerable<string> words = pragma.Groups["keyword"].Captures.Cast<Capture>().Select(word => word.Value);
            return new KeywordChoice
            {
                Keywords = words.Where(word => word.Trim('_') != "").ToArray(),
                IsLocal = pragma.Groups["local"].Success
            };
        }

        // Gives the kernel as compiled for these keywords. Those that the file does not declare have no
        // effect, and the daemon picks the default of a set that has none on.
        public Kernel Variant(int index, KeywordSet local)
        {
            ISet<string> global = Player.Globals.Keywords.Enabled;
            string[] defines = choices.Select(choice => choice.Pick(local.Enabled, global))
                .Where(word => word != null).Distinct().ToArray();
            string key = $"{index} {string.Join(" ", defines)}";
            if (!variants.TryGetValue(key, out Kernel kernel))
            {
                kernel = variants[key] = Player.Device.Connection.LoadKernel(new KernelSource
                {
                    Path = source.Path,
                    IncludePaths = source.IncludePaths,
                    Entry = Kernels[index],
                    Defines = defines,
                    Sanitize = Player.Sanitize,
                });
                foreach (string warning in kernel.Warnings)
                {
                    WarnOnce(warning);
                }
            }
            return kernel;
        }

        public void WarnOnce(string warning)
        {
            if (warnings.Add(warning))
            {
                Debug.LogWarning(warning);
            }
        }
    }
}
