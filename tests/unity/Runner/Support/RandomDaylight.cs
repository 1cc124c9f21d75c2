namespace Shichen.Tests;

/// <summary>A valid Daylight message.</summary>
internal sealed class RandomDaylight(Random random)
{
    private const int Noon = GameTime.MinutesPerDay / 2;
    private const int LastMinute = GameTime.MinutesPerDay - 1;

    /// <summary>In the order of the message's fields.</summary>
    public long[] Minutes { get; } =
        [.. random.ListOf(4, 4, () => random.Between(0, LastMinute)), random.Between(0, Noon - 1), random.Between(Noon + 1, LastMinute)];

    public byte[] Encode()
    {
        var message = new ProtoWriter();
        for (var index = 0; index < Minutes.Length; index++)
        {
            message.Number(index + 1, Minutes[index]);
        }

        return message.ToArray();
    }
}
