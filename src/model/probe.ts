// What asking one peer once can show.
export interface Attempt {
  /** `not_sent`: this node's own rules refused it. `cannot`: there is no safe address to send it to. */
  readonly result: 'answered' | 'lost' | 'not_sent' | 'cannot';
  readonly rttMs?: number;
  /** Whether the first probe of each kind that was sent was answered. */
  readonly kinds?: { readonly syn?: boolean; readonly datagram?: boolean };
  /** When it began, which can be seconds before it is noted. */
  readonly sentAt?: number;
  readonly link?: string;
  readonly target?: string;
  readonly source?: string;
  /** Present if a datagram was answered. It sends another of this size the same way. */
  readonly again?: {
    readonly fullSize: number;
    readonly send: (bytes: number) => Promise<'answered' | 'too_big' | 'lost'>;
  };
}

export interface LeaseReading {
  readonly renewTime: string;
  readonly durationMs: number;
}

export interface Life {
  readonly hostAddress?: string;
  readonly hostAnswers: boolean;
  readonly lease?: LeaseReading;
  /** When its Node last became ready, or stopped being so. */
  readonly readyChangedAt?: number;
}
