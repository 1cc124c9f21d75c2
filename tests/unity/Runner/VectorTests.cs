namespace Shichen.Tests;

internal static class VectorTests
{
    public static void EveryRowHoldsInThePlanFromADaemon()
    {
        var worlds = Rows().GroupBy(row => (Bias: row["timezone_bias"], Scale: row["time_scale"])).ToList();
        using var daemon = new Daemon(string.Concat(worlds.Select((world, index) =>
            $"[worlds.w{index}]\ntimezone_bias = {world.Key.Bias}\ntime_scale = {world.Key.Scale}\n")));
        for (var index = 0; index < worlds.Count; index++)
        {
            using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = $"w{index}" });
            game.Connected();
            worlds[index].ToList().ForEach(row => CheckRow(game.Follower.Plan, row));
        }
    }

    public static void RowsAtTheDefaultScaleHoldBeforeFirstContact()
    {
        var rows = Rows().Where(row => row["time_scale"] == "6").ToList();
        Check.That(rows.Count > 0);
        rows.ForEach(row => CheckRow(Plan.Standard(int.Parse(row["timezone_bias"])), row));
    }

    private static List<Dictionary<string, string>> Rows() => Table.Read("tests/vectors/minimap.tsv");

    private static void CheckRow(Plan plan, Dictionary<string, string> row)
    {
        var now = plan.ReadingAt(long.Parse(row["server_unix_ms"]) * Nanos.Millisecond);
        Check.Equal(row["text"], now.Text, $"text at {row["server_unix_ms"]}");
        Check.Equal(row["text"].Substring(0, 1), now.BranchName);
        foreach (var (column, got) in new (string, double)[]
        {
            ("day", now.Day), ("hour", now.Hour), ("minute", now.Minute), ("branch_index", now.BranchIndex),
            ("icon_frame", now.IconFrame), ("phase", now.Phase), ("dn_factor", now.DnFactor),
            ("dn_factor_dest", now.DnFactorDest), ("sun_pitch_degrees", now.SunPitchDegrees),
            ("moon_pitch_degrees", now.MoonPitchDegrees),
        })
        {
            Check.Near(double.Parse(row[column]), got, $"{column} at {row["server_unix_ms"]}");
        }
    }
}
