"""Tables and figures. A declaration becomes a layout, a layout's cells get values, and the table is printed."""
