namespace Shichen.Tests;

/// <summary>A file of tab-separated values, whose first line names the columns.</summary>
internal static class Table
{
    public static List<Dictionary<string, string>> Read(string path)
    {
        var lines = File.ReadAllLines(path).Select(line => line.Split('\t')).ToList();
        Check.That(lines.Count > 1);
        return [.. lines.Skip(1).Select(cells => lines[0].ToDictionary(column => column, column => cells[Array.IndexOf(lines[0], column)]))];
    }
}
