namespace Shichen.Tests;

/// <summary>`.ci/released` runs these, with the first release in SHICHEN_BIN.</summary>
internal static class UpgradeTests
{
    public static void ItSaysThatTheDaemonIsTooOld()
    {
        using var daemon = new Daemon();
        using var game = new Game(daemon.Address);
        game.RunUntil(ConnectionState.DaemonTooOld);
        Check.That(game.Follower.Connection.Reason.Contains("upgrade it"));
    }
}
