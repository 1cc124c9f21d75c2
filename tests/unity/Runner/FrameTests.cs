namespace Shichen.Tests;

/// <summary>What a game's own threads do with a follower.</summary>
internal static class FrameTests
{
    public static void AFrameAllocatesNothingEvenWhenTheTextChanges()
    {
        using var daemon = new Daemon("[clock]\ntime_scale = 10000");
        using var follower = new Follower(new FollowerOptions { Addresses = [daemon.Address] });
        var changes = 0;
        follower.TextChanged += _ => changes++;
        Check.Eventually(() => Frame(follower) > 0 && follower.Connection.State == ConnectionState.Connected);

        var (wanted, deadline) = (changes + 3, DateTime.UtcNow + Check.Deadline);
        var allocated = Allocations.During(() =>
        {
            while (changes < wanted && Frame(follower) > 0 && DateTime.UtcNow < deadline)
            {
                Thread.Sleep(1);
            }
        });
        Check.Equal((wanted, 0L), (changes, allocated));
    }

    public static void SetServerTimeIsSafeFromManyThreads()
    {
        using var follower = new Follower(new FollowerOptions());
        follower.SetServerTime(1_700_006_400, 0);
        var setters = Task.WhenAll(Enumerable.Range(0, 2).Select(which => Task.Run(() =>
        {
            for (var round = 0; round < 20_000; round++)
            {
                follower.SetServerTime(1_700_006_400 + (which * 1_200), which * -420);
            }
        })));
        do
        {
            // One call's time with the other's bias would be 02:00 or 18:00.
            Check.That(follower.Now.Hour is 0 or 20);
        }
        while (!setters.IsCompleted);
        setters.Wait();
    }

    public static void ASlipInSetServerTimeIsRefusedAndChangesNothing()
    {
        using var follower = new Follower(new FollowerOptions());
        follower.SetServerTime(1_788_303_334, 0);
        Check.That(Check.Throws<ArgumentOutOfRangeException>(() => follower.SetServerTime(1_700_006_400, 8)).Message.Contains("-480"));
        Check.That(Check.Throws<ArgumentOutOfRangeException>(() => follower.SetServerTime(1_700_006_400_000, 0)).Message.Contains("milliseconds"));
        Check.Equal(17, follower.Now.Hour);
    }

    public static void EventsWaitForPumpAndFireOnlyOnChange()
    {
        using var game = new Game();
        game.Follower.SetServerTime(1_788_303_334, 0);
        Check.Equal(0, game.Texts.Count + game.States.Count);
        game.Frame();
        game.Frame();
        Check.Equal(("酉（17时）", Period.Day, 0), (game.Texts.Single(), game.Periods.Single(), game.Jumps.Count));
        Check.Equal(ConnectionState.Disconnected, game.States.Single());
    }

    public static void ADefaultReadingIsAnEmptyMidnight() =>
        Check.Equal(("", Period.Night, 1.0), (default(Reading).Text, default(Reading).Period, default(Reading).DnFactor));

    private static double Frame(Follower follower)
    {
        var now = follower.Pump();
        return now.Text.Length + now.BranchName.Length + now.BranchIndex + now.Minute + now.Phase + now.DnFactor
            + now.DnFactorDest + now.IconFrame + now.SunPitchDegrees + now.MoonPitchDegrees + now.ServerTime.Second
            + follower.Now.Hour;
    }
}
