#nullable enable

using System;
using System.Linq;

namespace Shichen
{
    /// <summary>The strings of a whole game day.</summary>
    internal sealed class Labels
    {
        public const int BranchCount = 12;

        /// <summary>The strings that need no locale.</summary>
        public static readonly Labels Builtin = MakeBuiltin();

        private readonly string[] branchNames;
        private readonly int[] startMinutes;
        private readonly string[][] texts;

        /// <param name="id">The daemon's.</param>
        /// <param name="branchNames">Twelve.</param>
        /// <param name="startMinutes">Rising, from 0.</param>
        /// <param name="texts">For each start, one text, or four: for morning, day, dusk and night.</param>
        public Labels(ulong id, string[] branchNames, int[] startMinutes, string[][] texts)
        {
            Id = id;
            this.branchNames = branchNames;
            this.startMinutes = startMinutes;
            this.texts = texts;
        }

        public ulong Id { get; }

        public string BranchName(int branchIndex) => branchNames[branchIndex];

        public string Text(int minuteOfDay, Period period)
        {
            // Where no label starts at that minute, the search gives the complement of the next one's index.
            var found = Array.BinarySearch(startMinutes, minuteOfDay);
            var byPeriod = texts[found >= 0 ? found : ~found - 1];
            return byPeriod[byPeriod.Length == 1 ? 0 : IndexOf(period)];
        }

        // Period's own values are the icon's frames, which have another order.
        private static int IndexOf(Period period) => period switch
        {
            Period.Morning => 0,
            Period.Day => 1,
            Period.Dusk => 2,
            _ => 3,
        };

        private static Labels MakeBuiltin()
        {
            var branches = "子丑寅卯辰巳午未申酉戌亥".Select(character => new string(character, 1)).ToArray();
            var hours = Enumerable.Range(0, 24).ToArray();
            var texts = hours.Select(hour => new[] { FormattableString.Invariant($"{branches[GameTime.BranchOf(hour)]}（{hour}时）") });
            return new Labels(0, branches, hours.Select(hour => hour * 60).ToArray(), texts.ToArray());
        }
    }
}
