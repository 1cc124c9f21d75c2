namespace Shichen.Tests;

/// <summary>Lists of months, weekdays, seasons or phases.</summary>
internal static class RandomNames
{
    public static List<Named> Names(this Random random, int count) =>
        [.. Enumerable.Range(1, count).Select(number => new Named(number, random.Text(), random.Text()))];

    public static byte[] Encode(this Named named) => new ProtoWriter().Number(1, named.Number).Text(2, named.Name).Text(3, named.Text).ToArray();
}
