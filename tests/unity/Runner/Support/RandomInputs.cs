namespace Shichen.Tests;

/// <summary>Random values that favour the edges, where readers go wrong.</summary>
internal static class RandomInputs
{
    // Edges of varints and frames, and what HTTP gives a meaning to.
    private static readonly byte[] TellingBytes = [0, 1, 2, 0x7f, 0x80, 0xff, .. Answers.Ascii("\r\n :;%-019fF")];

    public static T OneOf<T>(this Random random, params T[] choices) => choices[random.Next(choices.Length)];

    public static List<T> ListOf<T>(this Random random, int fewest, int most, Func<T> next) =>
        [.. Enumerable.Range(0, random.Next(fewest, most + 1)).Select(_ => next())];

    public static byte[] Bytes(this Random random, int most) => [.. random.ListOf(0, most, random.Byte)];

    public static long Int64(this Random random)
    {
        var bytes = new byte[sizeof(long)];
        random.NextBytes(bytes);
        return BitConverter.ToInt64(bytes, 0) >> random.Next(64);
    }

    /// <summary>Both ends are included.</summary>
    public static long Between(this Random random, long least, long most)
    {
        var inside = least + (long)((ulong)random.Int64() % (ulong)(most - least + 1));
        return random.OneOf(least, most, inside, inside, inside, inside);
    }

    public static string Text(this Random random) =>
        string.Concat(random.ListOf(0, 4, () => random.OneOf("a", " ", "\0", "é", "子", "\U0001F319", "\ufeff")));

    /// <summary>Makes one to three edits.</summary>
    public static byte[] Mutated(this Random random, byte[] original)
    {
        var bytes = original.ToList();
        for (var edits = random.Next(1, 4); edits > 0 && bytes.Count > 0; edits--)
        {
            var at = random.Next(bytes.Count);
            var length = Math.Min(random.Next(1, 12), bytes.Count - at);
            switch (random.Next(8))
            {
                case 0: bytes.RemoveRange(at, bytes.Count - at); break;
                case 1: bytes.RemoveRange(at, length); break;
                case 2: bytes.InsertRange(at, random.Bytes(12)); break;
                case 3: bytes.InsertRange(random.Next(bytes.Count), bytes.GetRange(at, length)); break;
                case 4: bytes[at] ^= (byte)(1 << random.Next(8)); break;
                default: bytes[at] = random.Byte(); break;
            }
        }

        return [.. bytes];
    }

    private static byte Byte(this Random random) => random.OneOf(random.OneOf(TellingBytes), (byte)random.Next(256));
}
