using System.Runtime.CompilerServices;

// The component needs more of a reading's events than games do.
[assembly: InternalsVisibleTo("Shichen.UI")]
