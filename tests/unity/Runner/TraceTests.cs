using System.Text.Json;

namespace Shichen.Tests;

/// <summary>Runs the traces that all three followers share. docs/followers.md describes their format.</summary>
internal static class TraceTests
{
    public static void EveryTraceHolds()
    {
        var paths = Directory.GetFiles("tests/traces", "*.json");
        Check.That(paths.Length > 0);
        foreach (var path in paths)
        {
            var trace = ReadJson(path);
            var player = new Player(Messages.Time(trace.GetProperty("wallClock")));
            foreach (var (index, step) in trace.GetProperty("steps").EnumerateArray().Index())
            {
                try
                {
                    player.Step(step);
                }
                catch (Exception error)
                {
                    throw new InvalidOperationException($"{path}, step {index}", error);
                }
            }
        }
    }

    internal static JsonElement ReadJson(string path) => JsonElement.Parse(File.ReadAllText(path));

    private static long Millis(JsonElement number) => number.GetInt64() * Nanos.Millisecond;

    private static bool IsSet(JsonElement parent, string flag) => parent.TryGetProperty(flag, out var value) && value.GetBoolean();

    private static decimal GameNanos(Reading reading) => ((decimal)reading.Day * Nanos.Day) + (long)Math.Round(reading.Phase * Nanos.Day);

    // Reads the likes of "118056 22:00:01.200".
    private static decimal GameNanos(JsonElement text)
    {
        var parts = text.GetString()!.Split(' ');
        return (decimal.Parse(parts[0]) * Nanos.Day) + (long)TimeSpan.Parse(parts[1]).TotalNanoseconds;
    }

    // A message, or the name of a file that holds one.
    private static Labels? ReadLabels(JsonElement json) => json.ValueKind == JsonValueKind.String
        ? ReadLabels(ReadJson($"tests/traces/labels/{json}.json"))
        : Responses.WatchPlan(Messages.LabelsResponse(json)).Labels;

    private sealed class Player
    {
        private readonly DeviceClock clock;
        private Tracker tracker;
        private Labels? labels;
        private long monotonic;
        private long wallOffset;
        private Reading last;

        public Player(long wall)
        {
            wallOffset = wall;
            clock = new DeviceClock(0, wall);
            tracker = new Tracker(wall, Now);
            last = tracker.ReadingAt(Now);
        }

        private DeviceTime Now => clock.Observe(monotonic, monotonic + wallOffset);

        public void Step(JsonElement step)
        {
            monotonic = Millis(step.GetProperty("at"));
            foreach (var input in step.EnumerateObject())
            {
                var value = input.Value;
                switch (input.Name)
                {
                    case "at" or "note": break;
                    case "labels": labels = ReadLabels(value); break;
                    case "plan": TakePlan(value); break;
                    case "malformedLabels": Check.Throws<InvalidDataException>(() => ReadLabels(value)); break;
                    case "malformedPlan": Check.Throws<InvalidDataException>(() => TakePlan(value)); break;
                    case "roundTrip": TakeRoundTrip(value); break;
                    case "sleep" or "moveWallClock": wallOffset += Millis(value); break;
                    case "expect": Expect(value); break;
                    case "frames": RunFrames(value); break;
                    default: throw new InvalidOperationException($"an unknown kind of step: {input.Name}");
                }
            }
        }

        private void TakePlan(JsonElement json)
        {
            var message = Responses.WatchPlan(Messages.PlanResponse(json)).Plan!;
            tracker = tracker.WithPlan(message.ToPlan(labels), message.Sent, Now);
        }

        private void TakeRoundTrip(JsonElement json)
        {
            var (serverTime, stepId) = Responses.GetServerTime(Messages.ServerTimeResponse(json.GetProperty("response")));
            tracker = tracker.WithRoundTrip(Now.At - Millis(json.GetProperty("took")), serverTime, stepId, Now);
        }

        private (Reading Previous, Reading Current) Read()
        {
            var previous = last;
            last = tracker.ReadingAt(Now);
            return (previous, last);
        }

        private void Expect(JsonElement expected)
        {
            var (previous, reading) = Read();
            Check.Equal(IsSet(expected, "jumped"), reading.JumpId != previous.JumpId);
            foreach (var field in expected.EnumerateObject())
            {
                var value = field.Value;
                switch (field.Name)
                {
                    case "jumped": break;
                    case "gameTime": Check.That(Math.Abs(GameNanos(reading) - GameNanos(value)) < Nanos.Millisecond); break;
                    case "text": Check.Equal(value.GetString(), reading.Text); break;
                    case "branchName": Check.Equal(value.GetString(), reading.BranchName); break;
                    case "period": Check.Equal(Enum.Parse<Period>(value.GetString()!, ignoreCase: true), reading.Period); break;
                    case "timeScale": Check.Near(value.GetDouble(), reading.TimeScale); break;
                    case "dnFactor": Check.Near(value.GetDouble(), reading.DnFactor); break;
                    case "sunPitchDegrees": Check.Near(value.GetDouble(), reading.SunPitchDegrees); break;
                    case "moonPitchDegrees": Check.Near(value.GetDouble(), reading.MoonPitchDegrees); break;
                    case "needsRoundTrip": Check.Equal(value.GetBoolean(), tracker.RoundTripGap(Now) is null); break;
                    default: throw new InvalidOperationException($"an unknown field: {field.Name}");
                }
            }
        }

        private void RunFrames(JsonElement frames)
        {
            var until = Millis(frames.GetProperty("until"));
            while (true)
            {
                var (previous, reading) = Read();
                Check.Equal(previous.JumpId, reading.JumpId);
                Check.That(GameNanos(reading) >= GameNanos(previous) || IsSet(frames, "mayGoBack"));
                Check.That(!frames.TryGetProperty("notAfter", out var limit) || GameNanos(reading) <= GameNanos(limit));
                Check.That(!IsSet(frames, "textIsTime") || reading.Text == $"{reading.Hour:00}:{reading.Minute:00}");
                if (monotonic == until)
                {
                    return;
                }

                monotonic = Math.Min(until, monotonic + Millis(frames.GetProperty("every")));
            }
        }
    }
}
