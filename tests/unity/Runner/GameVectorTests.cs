namespace Shichen.Tests;

/// <summary>Other games' clocks. tests/vectors/README.md describes the rows.</summary>
internal static class GameVectorTests
{
    public static void EveryRowHoldsInThePlanFromADaemon()
    {
        foreach (var config in Table.Read("tests/vectors/games.tsv").GroupBy(row => row["config"]))
        {
            using var daemon = new Daemon(File.ReadAllText(config.Key));
            foreach (var world in config.GroupBy(row => row["world"]))
            {
                using var game = new Game(new FollowerOptions { Addresses = [daemon.Address], World = world.Key }).Connected();
                world.ToList().ForEach(row => CheckRow(game.Follower.Plan, row));
            }
        }
    }

    private static void CheckRow(Plan plan, Dictionary<string, string> row)
    {
        var now = plan.ReadingAt(new UnixTime(0, 0).Plus(decimal.Parse(row["unix_ms"]) * Nanos.Millisecond));
        var second = (long)Math.Round(now.Phase * Nanos.Day) / Nanos.Second % 60;
        var shown = new Dictionary<string, string>
        {
            ["day"] = $"{now.Day}",
            ["time"] = $"{now.Hour:00}:{now.Minute:00}:{second:00}",
            ["date"] = $"{now.Date?.Year}/{now.Date?.Month.Number}/{now.Date?.Day}",
            ["weekday"] = $"{now.Date?.Weekday?.Number ?? 0}",
            ["season"] = $"{now.Date?.Season?.Number ?? 0}",
            ["phases"] = string.Join(",", now.Cycles().Select(cycle => cycle.Phase.Number)),
        };
        var where = $"of {row["world"]} in {row["config"]} at {row["unix_ms"]}";
        foreach (var column in shown.Keys.Where(column => row[column] != "-"))
        {
            Check.Equal(row[column], shown[column], $"{column} {where}");
        }

        Check.That(row["dn_factor"] == "-" || Math.Abs(double.Parse(row["dn_factor"]) - now.DnFactor) < 1e-6, $"dn_factor {where}");
    }
}
