using System.Numerics;

namespace Shichen.Tests;

/// <summary>A valid plan from anywhere in the allowed ranges, and the game time that it must give.</summary>
internal sealed class RandomPlan
{
    private const long Earliest = -1_000_000_000 * Nanos.Second;
    private const long Latest = 8_000_000_000 * Nanos.Second;
    private const long MaxDays = 10_000_000_000_000;
    private const long MaxRateTerm = 100_000_000_000_000_000;
    private const long MaxRate = 100_000;

    private readonly List<(long Start, long Anchor, long Day, long Nanos, long Numerator, long Denominator)> legs;

    public RandomPlan(Random random)
    {
        legs = [.. random.ListOf(1, 4, () => RandomLeg(random)).OrderBy(leg => leg.Start)];
        Sent = RandomTime(random);
        var plan = new ProtoWriter();
        foreach (var leg in legs)
        {
            var fields = new ProtoWriter().Delimited(1, Timestamp(leg.Start)).Delimited(2, Timestamp(leg.Anchor));
            fields.Number(3, leg.Day).Number(4, leg.Nanos).Number(5, leg.Numerator).Number(6, leg.Denominator);
            plan.Delimited(3, fields.ToArray());
        }

        var daylight = new ProtoWriter();
        for (var field = 1; field <= 6; field++)
        {
            daylight.Number(field, random.Between(0, GameTime.MinutesPerDay - 1));
        }

        plan.Delimited(4, daylight.ToArray()).Delimited(6, Timestamp(Sent));
        Response = new ProtoWriter().Delimited(1, plan.ToArray()).ToArray();
    }

    /// <summary>As a part of WatchPlan. It goes with the built-in labels.</summary>
    public byte[] Response { get; }

    public long Sent { get; }

    public static long RandomTime(Random random) => random.Between(Earliest, Latest);

    public static byte[] Timestamp(long time)
    {
        var seconds = (long)FloorDivide(time, Nanos.Second);
        return new ProtoWriter().Number(1, seconds).Number(2, time - (seconds * Nanos.Second)).ToArray();
    }

    public BigInteger GameAt(long serverTime)
    {
        var leg = legs.Where((each, index) => index == 0 || each.Start <= serverTime).Last();
        var sinceAnchor = FloorDivide(((BigInteger)serverTime - leg.Anchor) * leg.Numerator, leg.Denominator);
        return ((BigInteger)leg.Day * Nanos.Day) + leg.Nanos + sinceAnchor;
    }

    private static (long Start, long, long, long, long, long) RandomLeg(Random random)
    {
        var denominator = random.Between(1, MaxRateTerm);
        var numerator = random.Between(0, (long)BigInteger.Min(MaxRateTerm, (BigInteger)denominator * MaxRate));
        var day = random.Between(-MaxDays, MaxDays);
        return (RandomTime(random), RandomTime(random), day, random.Between(0, Nanos.Day), numerator, denominator);
    }

    private static BigInteger FloorDivide(BigInteger dividend, BigInteger divisor)
    {
        var quotient = BigInteger.DivRem(dividend, divisor, out var remainder);
        return remainder < 0 ? quotient - 1 : quotient;
    }
}
