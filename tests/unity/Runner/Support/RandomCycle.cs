using System.Numerics;
using static Shichen.Tests.BigMath;

namespace Shichen.Tests;

/// <summary>A valid cycle, from nanoseconds to a billion days long, and the phases that it must give.</summary>
internal sealed class RandomCycle
{
    private const long MaxDays = 1_000_000_000;

    private readonly string name;
    private readonly List<(Named Name, BigInteger Lasts)> phases;
    private readonly BigInteger offset;

    public RandomCycle(Random random, string name)
    {
        this.name = name;
        var count = random.Next(1, 5);
        var mostDays = random.OneOf(0, 2, (MaxDays / count) - 1);
        phases = [.. random.Names(count).Select(phase => (phase, RandomSpan(random, mostDays) + 1))];
        offset = RandomSpan(random, MaxDays);
        IsDaily = random.Next(2) == 0;
    }

    public bool IsDaily { get; }

    public int PhaseCount => phases.Count;

    public BigInteger Length => phases.Select(phase => phase.Lasts).Aggregate(BigInteger.Add);

    public byte[] Encode()
    {
        var message = new ProtoWriter().Text(1, name).Delimited(3, GameSpan(offset)).Number(4, IsDaily ? 1 : 0);
        phases.ForEach(phase => message.Delimited(2, new ProtoWriter().Delimited(1, phase.Name.Encode()).Delimited(2, GameSpan(phase.Lasts)).ToArray()));
        return message.ToArray();
    }

    public double ProgressAt(BigInteger game) => (double)ElapsedAt(game) / (double)Length;

    public Named PhaseAt(BigInteger game)
    {
        var index = 0;
        for (var left = ElapsedAt(game); left >= phases[index].Lasts; index++)
        {
            left -= phases[index].Lasts;
        }

        return phases[index].Name;
    }

    private static BigInteger RandomSpan(Random random, long mostDays) =>
        ((BigInteger)random.Between(0, mostDays) * Nanos.Day) + random.Between(0, Nanos.Day - 1);

    private static byte[] GameSpan(BigInteger span) => new ProtoWriter().Number(1, (long)(span / Nanos.Day)).Number(2, (long)(span % Nanos.Day)).ToArray();

    private BigInteger ElapsedAt(BigInteger game) => Remainder((IsDaily ? game - Remainder(game, Nanos.Day) : game) - offset, Length);
}
