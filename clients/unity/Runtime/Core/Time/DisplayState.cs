#nullable enable

using System;

namespace Shichen
{
    /// <summary>What a UI is shown: a plan, an estimate of server time, and the easing from what it was shown before.</summary>
    internal sealed class DisplayState
    {
        // A correction worth more real time than this is a jump.
        private const long LongestEased = 2 * Nanos.Second;

        // Late news may take back what this much real time had brought. More is a jump.
        private const long LongestSettledBack = Nanos.Second;

        // Server time minus the device's clock.
        private readonly long offset;
        private readonly ServerEase serverEase;
        private readonly GameEase? gameEase;

        public DisplayState(Plan plan, long offset, long jumps = 0, ServerEase serverEase = default, GameEase? gameEase = null)
        {
            Plan = plan;
            Jumps = jumps;
            this.offset = offset;
            this.serverEase = serverEase;
            this.gameEase = gameEase;
        }

        public Plan Plan { get; }

        /// <summary>Counts every jump, also one that the daemon knows nothing of.</summary>
        public long Jumps { get; }

        public long ServerTimeAt(long now) => now + offset + serverEase.LeadAt(now);

        public decimal GameTimeAt(long now)
        {
            var exact = Plan.Timeline.GameAt(ServerTimeAt(now));
            return gameEase?.Apply(exact, now) ?? exact;
        }

        public DisplayState JumpedTo(Plan plan, long newOffset) => new(plan, newOffset, Jumps + 1);

        public DisplayState WithServerTime(long newOffset, long now)
        {
            var lead = ServerTimeAt(now) - (now + newOffset);
            if (lead is >= -LongestEased and <= LongestEased)
            {
                return new DisplayState(Plan, newOffset, Jumps, new ServerEase(lead, now), gameEase);
            }

            // A world that stands still shows nothing of the correction.
            var isUnseen = Plan.Timeline.GameAt(now + newOffset) == GameTimeAt(now);
            return isUnseen ? new DisplayState(Plan, newOffset, Jumps, default, gameEase) : JumpedTo(Plan, newOffset);
        }

        /// <summary>Goes on from what is shown, unless the world has jumped or the news is too late for that.</summary>
        public DisplayState WithPlan(Plan plan, long newOffset, long now) =>
            plan.JumpId == Plan.JumpId ? WithServerTime(newOffset, now).ContinuedOn(plan, now) : JumpedTo(plan, newOffset);

        private DisplayState ContinuedOn(Plan plan, long now)
        {
            if (plan.Timeline.IsSameAs(Plan.Timeline))
            {
                return new DisplayState(plan, offset, Jumps, serverEase, gameEase);
            }

            // A clock that waits or blends has not shown its timeline, so an earlier limit may still be the stricter.
            var aMomentAgo = Plan.Timeline.GameAt(ServerTimeAt(now) - LongestSettledBack);
            var earliestAllowed = Math.Max(gameEase?.EarliestAllowed ?? aMomentAgo, aMomentAgo);
            return EaseTowards(plan.Timeline, earliestAllowed, now) is { } ease
                ? new DisplayState(plan, offset, Jumps, serverEase, ease)
                : JumpedTo(plan, offset);
        }

        // Null if the new timeline is too far from what is shown.
        private GameEase? EaseTowards(Timeline next, decimal earliestAllowed, long now)
        {
            var time = ServerTimeAt(now);
            var shown = GameTimeAt(now);
            var exact = next.GameAt(time);

            // Legs that differ only later, as with a coming hold, get a wait of no length. A blend would slow the clock.
            if (shown < exact)
            {
                // A blend that is under way would have reached the old timeline, so its lag does not count.
                var reached = Math.Max(shown, Plan.Timeline.GameAt(time));

                // Either timeline may stand still, so the distance is measured on both.
                var isNear = reached >= next.GameAt(time - LongestEased) || exact <= Plan.Timeline.GameAt(time + LongestEased);
                return isNear ? GameEase.Blend(shown, now, earliestAllowed) : null;
            }

            if (shown <= next.GameAt(time + LongestEased))
            {
                return GameEase.Wait(shown, earliestAllowed);
            }

            return exact >= earliestAllowed ? GameEase.Blend(shown, now, earliestAllowed) : null;
        }
    }

    /// <summary>
    /// After a better estimate of server time: a lead over it that shrinks to nothing. The default is no lead.
    /// Easing server time, and not game time, keeps the clock on its timeline through a fast transition.
    /// </summary>
    internal readonly struct ServerEase
    {
        private readonly long lead;
        private readonly long start;

        public ServerEase(long lead, long start)
        {
            this.lead = lead;
            this.start = start;
        }

        public long LeadAt(long now)
        {
            // Giving a lead back over twice its length runs the clock at half speed, and so never backwards.
            var duration = Math.Max(Easing.Duration, 2 * lead);
            return (long)Math.Round(lead * Easing.ShareLeft(now - start, duration));
        }
    }

    /// <summary>After late news of a command: the way from the game time that was shown to the new timeline.</summary>
    internal sealed class GameEase
    {
        private readonly decimal from;

        // Null: it waits.
        private readonly long? blendStart;

        private GameEase(decimal from, long? blendStart, decimal earliestAllowed)
        {
            this.from = from;
            this.blendStart = blendStart;
            EarliestAllowed = earliestAllowed;
        }

        /// <summary>The earliest game time that late news could settle back to when this began.</summary>
        public decimal EarliestAllowed { get; }

        /// <summary>Stands still until the timeline has caught up.</summary>
        public static GameEase Wait(decimal at, decimal earliestAllowed) => new(at, null, earliestAllowed);

        /// <summary>Stays between where it began and the timeline, so it cannot overshoot.</summary>
        public static GameEase Blend(decimal from, long start, decimal earliestAllowed) => new(from, start, earliestAllowed);

        public decimal Apply(decimal exact, long now) => blendStart is { } start
            ? exact + ((from - exact) * (decimal)Easing.ShareLeft(now - start, Easing.Duration))
            : Math.Max(exact, from);
    }

    internal static class Easing
    {
        public const long Duration = 250 * Nanos.Millisecond;

        /// <summary>From 1 down to 0.</summary>
        public static double ShareLeft(long elapsed, long duration) =>
            Math.Max(0, Math.Min(1, (double)(duration - elapsed) / duration));
    }
}
