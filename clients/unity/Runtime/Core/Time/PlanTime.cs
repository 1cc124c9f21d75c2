#nullable enable

namespace Shichen
{
    /// <summary>What a plan tells of server time.</summary>
    internal readonly struct PlanTime
    {
        public PlanTime(long sent, long slew)
        {
            Sent = sent;
            Slew = slew;
        }

        /// <summary>The server time at which the daemon sent the plan.</summary>
        public long Sent { get; }

        /// <summary>It changes by as much as the daemon slews its time.</summary>
        public long Slew { get; }
    }
}
