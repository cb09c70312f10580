window.__ModuleLoader__.load({
  id: 'neighbour',
  factory(require) {
    const { withdrawnRows } = require('dsh-undo-engine/client')
    return {
      inject: ['sessions'],
      apply(ctx) {
        window.withdrawnRowsOf = (id) => [...withdrawnRows(ctx.sessions.binding(id).session.getSnapshot().chat)]
      },
    }
  },
})
