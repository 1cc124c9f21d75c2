#nullable enable

using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>Reads shichen.v1.Cycle.</summary>
    internal static class CycleMessage
    {
        private const long MaxDays = 1_000_000_000;

        public static Cycle Read(ProtoReader reader)
        {
            var name = "";
            var phases = new List<(Named Name, decimal Lasts)>();
            decimal? offset = null;
            var isDaily = false;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: name = reader.AsString(); break;
                    case 2: phases.AddWithinLimit(ReadPhase(reader.AsMessage(), phases.Count + 1), NamedMessage.MaxInAList, "phases"); break;
                    case 3: offset = ReadGameSpan(reader.AsMessage()); break;
                    case 4: isDaily = reader.AsBool(); break;
                }
            }

            if (phases.Count == 0 || offset is null)
            {
                throw ProtoReader.Malformed("a cycle that lacks its phases or offset");
            }

            var ends = new decimal[phases.Count];
            var length = 0m;
            for (var index = 0; index < phases.Count; index++)
            {
                length += phases[index].Lasts;
                ends[index] = length;
            }

            if (length > (decimal)MaxDays * Nanos.Day)
            {
                throw ProtoReader.Malformed("a cycle that is too long");
            }

            return new Cycle(name, phases.Select(phase => phase.Name).ToArray(), ends, offset.Value, isDaily);
        }

        private static (Named Name, decimal Lasts) ReadPhase(ProtoReader reader, int place)
        {
            Named? name = null;
            var lasts = 0m;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: name = NamedMessage.Read(reader.AsMessage(), place); break;
                    case 2: lasts = ReadGameSpan(reader.AsMessage()); break;
                }
            }

            if (name is null || lasts == 0)
            {
                throw ProtoReader.Malformed("a phase that lacks its name or length");
            }

            return (name.Value, lasts);
        }

        private static decimal ReadGameSpan(ProtoReader reader)
        {
            var days = 0L;
            var nanos = 0L;
            while (reader.Next())
            {
                switch (reader.Field)
                {
                    case 1: days = reader.AsInt64(0, MaxDays); break;
                    case 2: nanos = reader.AsInt64(0, Nanos.Day - 1); break;
                }
            }

            return ((decimal)days * Nanos.Day) + nanos;
        }
    }
}
