namespace Shichen.Tests;

/// <summary>Checks that something holds for many seeded cases.</summary>
internal static class Property
{
    /// <summary>SHICHEN_CASES asks for a longer search.</summary>
    private static readonly int Cases = int.Parse(Environment.GetEnvironmentVariable("SHICHEN_CASES") ?? "3000");

    /// <summary>A case that fails or hangs is named by its seed. A check with a higher `cost` gets that much fewer cases.</summary>
    public static void Holds(Action<Random> check, int cost = 1)
    {
        var seed = 0;
        var search = Task.Run(() =>
        {
            for (; seed < Cases / cost; seed++)
            {
                check(new Random(seed));
            }
        });
        var finished = search.ContinueWith(_ => { }, TaskScheduler.Default);
        for (var earlierSeed = 0; !finished.Wait(Check.Deadline); earlierSeed = seed)
        {
            Check.That(seed > earlierSeed, $"the case with seed {seed} ends");
        }

        if (search.Exception is { } error)
        {
            throw new InvalidOperationException($"the case with seed {seed} fails", error.InnerException);
        }
    }
}
