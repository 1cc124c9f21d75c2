using System.Text.RegularExpressions;

namespace Shichen.Tests;

internal static class PackageTests
{
    // Unity cannot write into a package from git, and ignores each file there that has no .meta.
    public static void EachAssetHasAMetaFileWithAGuidOfItsOwn()
    {
        var entries = Directory.GetFileSystemEntries("clients/unity", "*", SearchOption.AllDirectories)
            .ToLookup(path => Path.GetExtension(path) == ".meta");
        var wanted = new HashSet<string>(entries[false].Select(asset => asset + ".meta"));
        wanted.SymmetricExceptWith(entries[true]);
        Check.Equal("", string.Join(" ", wanted), "the list of missing and stray .meta files");

        var guids = entries[true].Select(meta => Regex.Match(File.ReadAllText(meta), "guid: [0-9a-f]{32}\\b").Value).ToList();
        Check.That(guids.Count > 0 && !guids.Contains("") && guids.Distinct().Count() == guids.Count);
    }
}
