#nullable enable

using System;

namespace Shichen
{
    /// <summary>One of the world's events on one game day, as of a reading's instant. No member allocates.</summary>
    public readonly struct Occurrence
    {
        internal Occurrence(Named name, long day, TimeSpan? startsIn, TimeSpan? endsIn)
        {
            Event = name;
            Day = day;
            StartsIn = startsIn;
            EndsIn = endsIn;
        }

        /// <summary>The same in every follower and locale, and in the daemon.</summary>
        public OccurrenceId Id => new(Event.Name, Day);

        /// <summary>The event. Events are numbered in order of name.</summary>
        public Named Event { get; }

        /// <summary>The game day of its start.</summary>
        public long Day { get; }

        /// <summary>The real time until it starts. Zero once it has, and null while it will not, as in a paused world.</summary>
        public TimeSpan? StartsIn { get; }

        /// <summary>The real time until it ends. Null while it will not, as in a paused world.</summary>
        public TimeSpan? EndsIn { get; }
    }
}
