#nullable enable

using System;

namespace Shichen
{
    /// <summary>A world's calendar and cycles, with their names localized.</summary>
    internal sealed class Almanac
    {
        /// <summary>That of a world with no calendar and no cycles.</summary>
        public static readonly Almanac None = new(0, null, Array.Empty<Cycle>());

        public Almanac(ulong id, Calendar? calendar, Cycle[] cycles)
        {
            Id = id;
            Calendar = calendar;
            Cycles = cycles;
        }

        public ulong Id { get; }

        public Calendar? Calendar { get; }

        /// <summary>In order of name.</summary>
        public Cycle[] Cycles { get; }

        public int? IndexOfCycle(string name)
        {
            for (var index = 0; index < Cycles.Length; index++)
            {
                if (Cycles[index].Name == name)
                {
                    return index;
                }
            }

            return null;
        }
    }
}
