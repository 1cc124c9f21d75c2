#nullable enable

namespace Shichen
{
    /// <summary>
    /// An estimate of server time: first from <see cref="RoundTrips"/>, and then from <see cref="Heartbeats"/> with no
    /// call. It never changes: each input gives a new one.
    /// </summary>
    internal interface IMeasurement
    {
        /// <summary>How long the next round trip can wait after the last. Zero: it is needed at once. Null: none is needed.</summary>
        long? RoundTripGap { get; }

        /// <summary>Server time minus the device's clock.</summary>
        long OffsetAt(long now);

        IMeasurement WithRoundTrip(Bounds fresh, long now);

        /// <summary>
        /// Null if the plan contradicts it. Otherwise the estimate is no earlier than the plan, so that it does not lie
        /// just before a command that the plan tells of. `slewed` is how far the daemon has slewed its time since the
        /// plan before.
        /// </summary>
        IMeasurement? WithPlan(long sent, long slewed, bool isHeartbeat, long now);
    }
}
