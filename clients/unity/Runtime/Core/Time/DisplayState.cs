#nullable enable

using System;

namespace Shichen
{
    /// <summary>What a UI is shown: a plan, an estimate of server time, and the easing from what it was shown before.</summary>
    internal sealed class DisplayState
    {
        // Server time minus the monotonic clock.
        private readonly long offset;

        // The estimate is eased in server time. A lead taken in game time during a fast transition would run the
        // clock backwards once the transition ends.
        private readonly Ease serverEase;
        private readonly Ease gameEase;

        // Counts every snap, also one that the daemon does not know of, as after the device has slept.
        private readonly long jumps;

        private DisplayState(Plan plan, long offset, Ease serverEase, Ease gameEase, long jumps)
        {
            Plan = plan;
            this.offset = offset;
            this.serverEase = serverEase;
            this.gameEase = gameEase;
            this.jumps = jumps;
        }

        public Plan Plan { get; }

        public static DisplayState BeforeContact(long deviceOffset) => new(Plan.Standard(0), deviceOffset, default, default, 0);

        public DisplayState WithGameServerTime(long newOffset, int biasMinutes, long now) =>
            Plan.Revision.HasValue ? this : SucceededBy(Plan.Standard(biasMinutes), newOffset, now);

        /// <summary>Continues from what is shown now, unless the world has jumped or we are far off.</summary>
        public DisplayState SucceededBy(Plan plan, long newOffset, long now)
        {
            var shownServerTime = ServerTimeAt(now);
            var serverLead = shownServerTime - (now + newOffset);
            serverLead = Math.Abs(serverLead) > Ease.SnapBeyond ? 0 : serverLead;
            var serverTime = now + newOffset + serverLead;

            var (shown, right) = (Plan.LegAt(shownServerTime), plan.LegAt(serverTime));
            var gameLead = shown.GameAt(shownServerTime) + gameEase.LeadAt(now) - right.GameAt(serverTime);
            var isFarOff = Math.Abs((double)gameLead) > Math.Max(shown.Rate, right.Rate) * Ease.SnapBeyond;
            return plan.JumpId != Plan.JumpId || isFarOff
                ? new DisplayState(plan, newOffset, default, default, jumps + 1)
                : new DisplayState(plan, newOffset, new Ease(serverLead, 1, now), new Ease((long)gameLead, right.Rate, now), jumps);
        }

        public Reading ReadingAt(long now) => Plan.ReadingAt(ServerTimeAt(now), gameEase.LeadAt(now), jumps);

        private long ServerTimeAt(long now) => now + offset + serverEase.LeadAt(now);
    }
}
