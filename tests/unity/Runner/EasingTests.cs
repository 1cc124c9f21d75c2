namespace Shichen.Tests;

/// <summary>In simulated time.</summary>
internal static class EasingTests
{
    private const long Midnight = 1_700_006_400 * Nanos.Second;
    private const long Ms = Nanos.Millisecond;

    public static void ASmallCorrectionIsEasedAndNeverRunsBackwards()
    {
        foreach (var millis in new[] { -2_000, -300, -1, 0, 1, 2_000 })
        {
            var shown = Frames(DisplayState.BeforeContact(Midnight).WithGameServerTime(Midnight + (millis * Ms), 0, 0));
            Check.Equal((0.0, 0L), (shown[0].Phase, shown[0].JumpId));
            Check.That(shown.Zip(shown.Skip(1)).All(pair => pair.First.Phase < pair.Second.Phase));
            Check.Near((5_000 + millis) * 6 / 86_400_000.0, shown[^1].Phase);
        }
    }

    public static void ALargeCorrectionIsAJumpThoughTheDaemonMadeNone()
    {
        var face = Following(Plan.Standard(0).SucceededBy(Clock(Midnight, 0.5, 6), null));
        foreach (var (seconds, minute) in new[] { (10, 1), (-10, 59) })
        {
            var shown = face.SucceededBy(face.Plan, Midnight + (seconds * Nanos.Second), 0).ReadingAt(0);
            Check.Equal((minute, face.ReadingAt(0).JumpId + 1), (shown.Minute, shown.JumpId));
        }
    }

    public static void ACorrectionAtTheEndOfAFastTransitionDoesNotRunBackwards()
    {
        var fast = Plan.Standard(0).SucceededBy(Clock(Midnight, 0.5, 8_640), null);
        var plan = fast.ExtendedBy([Clock(Midnight + (50 * Ms), 0.505, 6)]);
        var shown = Frames(Following(plan).SucceededBy(plan, Midnight - (5 * Ms), 0));
        Check.That(shown.Zip(shown.Skip(1)).All(pair => pair.First.Phase < pair.Second.Phase));
    }

    public static void APauseHeardLateIsEasedToWhereItStopped()
    {
        var running = Following(Plan.Standard(0).SucceededBy(Clock(Midnight - Nanos.Second, 0.5, 6), null));
        var shown = Frames(running.SucceededBy(running.Plan.SucceededBy(Clock(Midnight, 0.5, 0), null), Midnight, 0));
        Check.Equal((running.ReadingAt(0).Phase, running.ReadingAt(0).JumpId), (shown[0].Phase, shown[0].JumpId));
        Check.Equal(0.5, shown[^1].Phase);
    }

    public static void TwoLopsidedRoundTripsPinTheTimeDown()
    {
        var bounds = RoundTrip(0, 300, 1, 60_000).NarrowedBy(RoundTrip(400, 1, 200, 60_000));
        Check.That(Math.Abs(bounds!.Value.Offset - (60_000 * Ms)) < Ms / 10);
    }

    public static void ACorrectionContradictsTheOldBounds()
    {
        Check.That(RoundTrip(0, 1, 1, 0).NarrowedBy(RoundTrip(1_000, 1, 1, -50)) is null);
        Check.That(!RoundTrip(0, 1, 1, 0).Allow(1_050 * Ms, 1_000 * Ms));
        Check.That(RoundTrip(0, 1, 1, 0).Allow(500 * Ms, 1_000 * Ms));
    }

    private static DisplayState Following(Plan plan) => DisplayState.BeforeContact(Midnight).SucceededBy(plan, Midnight, 0);

    private static ClockMessage Clock(long serverTime, double phase, double rate) =>
        new() { ServerTime = serverTime, Phase = phase, TimeScale = rate, JumpId = 7 };

    private static List<Reading> Frames(DisplayState face) => [.. Enumerable.Range(0, 501).Select(frame => face.ReadingAt(frame * 10 * Ms))];

    private static Bounds RoundTrip(long sent, long there, long back, long offset) =>
        Bounds.OfRoundTrip(sent * Ms, (sent + there + offset) * Ms, (sent + there + back) * Ms);
}
