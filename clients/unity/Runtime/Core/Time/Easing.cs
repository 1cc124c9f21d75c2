#nullable enable

using System;

namespace Shichen
{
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
