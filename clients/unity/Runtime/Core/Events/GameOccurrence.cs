#nullable enable

namespace Shichen
{
    /// <summary>An occurrence in game time. Its edges are in minutes since game time zero.</summary>
    internal readonly struct GameOccurrence
    {
        public GameOccurrence(int eventIndex, long day, long start, long end)
        {
            EventIndex = eventIndex;
            Day = day;
            Start = start;
            End = end;
        }

        public int EventIndex { get; }

        /// <summary>That of its start.</summary>
        public long Day { get; }

        public long Start { get; }

        public long End { get; }

        public bool IsUnderWayAt(long minute) => Start <= minute && minute < End;
    }
}
