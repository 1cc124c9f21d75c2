using System.Numerics;
using static Shichen.Tests.BigMath;

namespace Shichen.Tests;

/// <summary>A valid leg from anywhere in the allowed ranges, and the game time that it must give.</summary>
internal sealed class RandomLeg
{
    private const long MaxDays = 10_000_000_000_000;
    private const long MaxRateTerm = 100_000_000_000_000_000;
    private const long MaxRate = 100_000;

    private readonly UnixTime anchor;
    private readonly long day;
    private readonly long nanos;
    private readonly long numerator;
    private readonly long denominator;
    private readonly List<(long Minute, long Real)> pace;

    public RandomLeg(Random random)
    {
        Start = RandomTime(random);
        anchor = RandomTime(random);
        day = random.Between(-MaxDays, MaxDays);
        nanos = random.Between(0, Nanos.Day);

        // Small terms take another way through the arithmetic.
        var maxTerm = random.OneOf(10_000_000, MaxRateTerm);
        denominator = random.Between(1, maxTerm);
        numerator = random.Between(0, (long)BigInteger.Min(maxTerm, (BigInteger)denominator * MaxRate));
        pace = random.Next(2) == 0 ? [] : RandomPace(random);
    }

    public UnixTime Start { get; }

    public static UnixTime RandomTime(Random random) =>
        new(random.Between(UnixTime.Earliest.Seconds, UnixTime.End.Seconds - 1), random.Between(0, Nanos.Second - 1));

    public byte[] Encode()
    {
        var fields = new ProtoWriter().Delimited(1, RandomPlan.Timestamp(Start)).Delimited(2, RandomPlan.Timestamp(anchor));
        fields.Number(3, day).Number(4, nanos).Number(5, numerator).Number(6, denominator);
        pace.ForEach(stretch => fields.Delimited(7, new ProtoWriter().Number(1, stretch.Minute).Number(2, stretch.Real).ToArray()));
        return fields.ToArray();
    }

    public BigInteger GameAt(UnixTime time)
    {
        var gameAtAnchor = ((BigInteger)day * Nanos.Day) + nanos;
        var elapsed = NanosOf(time) - NanosOf(anchor);
        if (pace.Count == 0 || numerator == 0)
        {
            return gameAtAnchor + FloorDivide(elapsed * numerator, denominator);
        }

        // Real time is a fraction here, with the game length of the anchor's stretch below the line. Nothing is rounded early.
        var anchorDay = FloorDivide(gameAtAnchor - (pace[0].Minute * Nanos.Minute), Nanos.Day);
        var from = StretchesOf(anchorDay).Last(stretch => stretch.GameStart <= gameAtAnchor);
        var real = ((from.RealStart + elapsed) * from.Game) + ((gameAtAnchor - from.GameStart) * from.Real);
        var wholeReal = FloorDivide(real, from.Game);
        var to = StretchesOf(FloorDivide(wholeReal, pace.Sum(stretch => stretch.Real))).Last(stretch => stretch.RealStart <= wholeReal);
        return to.GameStart + FloorDivide((real - (to.RealStart * from.Game)) * to.Game, from.Game * to.Real);
    }

    private static List<(long Minute, long Real)> RandomPace(Random random)
    {
        var minutes = random.ListOf(1, 24, () => random.Between(0, GameTime.MinutesPerDay - 1)).Distinct().OrderBy(minute => minute).ToList();
        var longest = Math.Min(1_000 * Nanos.Day, MaxRateTerm / minutes.Count);

        // One stretch takes a second or more, so that the mean rate is within range.
        var slow = random.OneOf([.. minutes]);
        return [.. minutes.Select(minute => (minute, random.Between(minute == slow ? Nanos.Second : 1, longest)))];
    }

    private IEnumerable<(BigInteger GameStart, BigInteger Game, BigInteger RealStart, BigInteger Real)> StretchesOf(BigInteger gameDay)
    {
        var realStart = gameDay * pace.Sum(stretch => stretch.Real);
        for (var index = 0; index < pace.Count; index++)
        {
            var (minute, real) = pace[index];
            var endMinute = index + 1 < pace.Count ? pace[index + 1].Minute : pace[0].Minute + GameTime.MinutesPerDay;
            yield return ((gameDay * Nanos.Day) + (minute * Nanos.Minute), (endMinute - minute) * Nanos.Minute, realStart, real);
            realStart += real;
        }
    }
}
